"""Creating and editing a set."""

from flask import Response

from varstack.api.parsing import load
from varstack.api.routing import PathNames
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import SetBody, SetPatch
from varstack.console.attempts import Attempt, attempt, changed_meanwhile, expecting, laid_over, onward
from varstack.console.editing.placing import candidate_sets
from varstack.console.editing.revisions import base_revision
from varstack.console.editing.sets import SetEdits, blank_row, settings_of
from varstack.console.forms import Form, words
from varstack.console.pages.sets import ONE, set_if_any
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import Pages
from varstack.console.set_differences import SetDifference, set_difference
from varstack.engine.diagnostics import Tier
from varstack.model.access.grants import Permission
from varstack.model.names import is_variable_name
from varstack.model.refusals import RefusalError
from varstack.operations.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.modules.reading import declarations_for
from varstack.operations.sets.reading import get_set, own_sets
from varstack.operations.sets.sensitivity import secret_names
from varstack.operations.sets.writing import write_set
from varstack.operations.views.sets import SetView
from varstack.operations.views.writes import Written

pages = Pages()
MOST_ROWS = 300
_DELETED = "The set was deleted while you were editing. Saving again makes it anew, with only these rows."


class EditorQuery(Strict):
    q = fields.text()
    variable = fields.variable()


class NewSetQuery(Strict):
    set = fields.name()
    variable = fields.variable()


@pages.view("/environments/<environment>/modules/<module>/set/<variable>")
def set_variable(context: RequestContext, environment: str, module: str, variable: str) -> Response:
    """Leads to the editor of the environment's likeliest set for it."""
    own = own_sets(context, environment)
    name = candidate_sets(own, module)[0]
    editor = "edit_set" if any(found.name == name for found in own) else "new_set"
    return see_other(url(editor, environment=environment, set=name, variable=variable))


@pages.form("/environments/<environment>/new-set", NewSetQuery)
def new_set(
    context: RequestContext, form: Form | None, environment: str, set: str = "", variable: str = ""
) -> Response:
    context.actor.require(Permission.WRITE, environment)
    name = form["set"].strip() if form else set
    return _Editor(context, form, environment, name, None, None).answer("", variable, naming=True)


@pages.form(f"{ONE}/edit", EditorQuery)
def edit_set(
    context: RequestContext, form: Form | None, environment: str, set: str, q: str = "", variable: str = ""
) -> Response:
    context.actor.require(Permission.WRITE, environment)
    if form is None:
        base = current = get_set(context, environment, set)
        return _Editor(context, form, environment, set, base, current).answer(q, variable)
    revision = base_revision(form)
    earlier = None if revision is None else get_set(context, environment, set, revision)
    return _Editor(context, form, environment, set, earlier, set_if_any(context, environment, set)).answer(
        q, variable
    )


class _Editor:
    """`base` is the set that the form was made from, and `current` the set as it is now."""

    def __init__(
        self,
        context: RequestContext,
        form: Form | None,
        environment: str,
        name: str,
        base: SetView | None,
        current: SetView | None,
    ) -> None:
        self.context, self.form, self.environment, self.name = context, form, environment, name
        self.base, self.current = base, current
        self.edits = SetEdits.of(form, base) if form else SetEdits()
        self.settings = {**settings_of(current), **self.edits.settings}
        self.globs = words(self.settings["modules"])
        self.declared = declarations_for(context, environment, self.globs)

    def answer(self, q: str, variable: str, naming: bool = False) -> Response:
        """`q` narrows the rows, and `variable` gets the focus, in a new row if it has none."""
        secrets = self._secrets([*self.edits.names.values(), variable])
        adding = self.form is not None and self.form["intent"] == "more"
        if conflict := self._conflict():
            tried = Attempt(refusal=conflict)
        else:
            tried = attempt(None if adding else self.form, lambda options: self._write(options, secrets))
        if tried.saved:
            return onward(tried, "variable_set", environment=self.environment, set=self.name)
        stored = self.current.variables if self.current else {}
        matching = [name for name in stored if q.lower() in name.lower()]
        shown = matching[:MOST_ROWS] + ([variable] if variable in stored else [])
        rows = self.edits.rows_over(self.current, shown, secrets)
        suggested = "" if self.form or variable in stored else variable
        rows.append(blank_row(rows, suggested, suggested in secrets))
        return page(
            "set_editor",
            tried.status,
            attempt=tried,
            form=self.form or Form(),
            environment=self.environment,
            name=self.name,
            naming=naming,
            found=self.current,
            settings=self.settings,
            settings_edited=bool(self.edits.settings),
            tiers=list(Tier),
            rows=rows,
            focus=rows[-1].key if adding or suggested else None if self.form else variable,
            declared=self.declared,
            difference=self._difference(tried),
            left_out=len(stored) - sum(row.stored for row in rows),
            q=q,
        )

    def _write(self, options: WriteOptions, secrets: set[str]) -> Written[SetView]:
        load(PathNames(), {"set": self.name})
        body = self.edits.body(self.base, self.declared, secrets, self.context.limits)
        change = load(SetPatch() if self.base else SetBody(), body)
        guarded = expecting(options, self.base.revision if self.base else None)
        return write_set(self.context, self.environment, self.name, change, guarded)

    def _difference(self, tried: Attempt) -> SetDifference | None:
        """What a preview would change, or else what others changed meanwhile."""
        if tried.outcome:
            return set_difference(self.current, tried.resource)
        return set_difference(self.base, self.current) if self.current else None

    def _secrets(self, names: list[str]) -> set[str]:
        valid = [name for name in names if is_variable_name(name)]
        return secret_names(self.context, self.environment, self.name, self.globs, valid)

    def _conflict(self) -> RefusalError | None:
        base, current = self.base, self.current
        if current is None:
            return changed_meanwhile(_DELETED) if base else None
        if base is None or base.revision != current.revision:
            return laid_over("this set", current.actor, current.revision)
        # An upload can make a name sensitive with no new revision of its set.
        # Its row would then read as a new secret, though it was left alone.
        rows = self.edits.rows
        if marked := [name for name in base.variables if rows.get(name, {}).get("sensitive") == ""]:
            return changed_meanwhile(
                f"{', '.join(marked)} became sensitive while you were editing. Look, and save again."
            )
        return None
