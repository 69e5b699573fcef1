"""Creating and editing a set."""

from collections.abc import Mapping

from flask import Response

from varstack.api.parsing import load
from varstack.api.routing import PathNames
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import SetBody, SetPatch
from varstack.console.attempts import attempt, creating, onward
from varstack.console.editing.revisions import Fields, fingerprint
from varstack.console.editing.sets import SetEdits, blank_row, settings_of, typed_settings
from varstack.console.forms import Form, words
from varstack.console.pages.sets import ONE, set_if_any
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import Pages
from varstack.engine.diagnostics import Tier
from varstack.model.access.grants import Permission
from varstack.model.changes.collisions import Collision
from varstack.model.changes.options import WriteOptions, collided
from varstack.model.names import is_variable_name
from varstack.operations.context import RequestContext
from varstack.operations.modules.reading import declarations_for
from varstack.operations.sets.placing import get_placement
from varstack.operations.sets.reading import get_set, secret_names
from varstack.operations.sets.writing import write_set
from varstack.operations.views.paths import text_of
from varstack.operations.views.sets import EntryView, SetView
from varstack.operations.views.writes import Written

pages = Pages()
MOST_ROWS = 80
_MOST_CHARACTERS = 60_000
_MOST_SUGGESTED = 200
_DELETED = "Saving again makes it anew, with these settings and only these rows."


class EditorQuery(Strict):
    q = fields.text()
    variable = fields.variable()


class NewSetQuery(Strict):
    set = fields.name()
    module = fields.name()
    variable = fields.variable()


@pages.view("/environments/<environment>/modules/<module>/set/<variable>")
def set_variable(context: RequestContext, environment: str, module: str, variable: str) -> Response:
    """Leads to the editor of the set where a lasting value for it belongs."""
    placement = get_placement(context, environment, variable, module)
    place = {"environment": environment, "set": placement.set, "variable": variable}
    if placement.exists:
        return see_other(url("edit_set", **place))
    return see_other(url("new_set", **place, module=module if placement.modules else None))


@pages.form("/environments/<environment>/new-set", NewSetQuery)
def new_set(
    context: RequestContext,
    form: Form | None,
    environment: str,
    set: str = "",
    variable: str = "",
    module: str = "",
) -> Response:
    """With a `module`, the form starts with the settings of the set that its `variable` belongs in."""
    context.actor.require(Permission.WRITE, environment)
    name = form["set"].strip() if form else set
    start: Fields = {}
    if module and variable and not form:
        placement = get_placement(context, environment, variable, module)
        start = {"rank": str(placement.rank), "modules": " ".join(placement.modules)}
    return _Editor(context, form, environment, name, None, start).answer("", variable, naming=True)


@pages.form(f"{ONE}/edit", EditorQuery)
def edit_set(
    context: RequestContext, form: Form | None, environment: str, set: str, q: str = "", variable: str = ""
) -> Response:
    context.actor.require(Permission.WRITE, environment)
    current = set_if_any(context, environment, set) if form else get_set(context, environment, set)
    return _Editor(context, form, environment, set, current).answer(q, variable)


class _Editor:
    """The editor's page. `current` is the set as it is now, which may not be as the form showed it."""

    def __init__(
        self,
        context: RequestContext,
        form: Form | None,
        environment: str,
        name: str,
        current: SetView | None,
        start: Fields | None = None,
    ) -> None:
        self.context, self.form, self.environment, self.name = context, form, environment, name
        self.current = current
        self.existed = bool(form and form["existed"])
        self.edits = SetEdits.of(form) if form else SetEdits()
        kept = typed_settings(form) if form and current is None else settings_of(current)
        self.settings = {**kept, **(start or {}), **self.edits.settings}
        self.globs = words(self.settings["modules"])
        self.declared = declarations_for(context, environment, self.globs)

    def answer(self, q: str, variable: str, naming: bool = False) -> Response:
        """`q` narrows the rows, and `variable` gets the focus, in a new row if it has none."""
        secrets = self._secrets([*self.edits.names.values(), variable])
        adding = self.form is not None and self.form["intent"] == "more"
        tried = attempt(self.form, lambda options: self._write(options, secrets, naming))
        if tried.saved:
            return onward(tried, "variable_set", environment=self.environment, set=self.name)
        stored = self.current.variables if self.current else {}
        matching = [name for name in stored if q.lower() in name.lower()]
        shown = _fitting(matching, stored, bool(q)) + ([variable] if variable in stored else [])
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
            shown=fingerprint(settings_of(self.current)),
            settings_edited=self.settings != settings_of(self.current),
            tiers=list(Tier),
            rows=rows,
            focus=rows[-1].key if adding or suggested else None if self.form else variable,
            declared=self.declared,
            suggested=[name for name in self.declared if name not in stored][:_MOST_SUGGESTED],
            left_out=len(stored) - sum(row.stored for row in rows),
            q=q,
        )

    def _write(self, options: WriteOptions, secrets: set[str], naming: bool) -> Written[SetView]:
        load(PathNames(), {"set": self.name})
        if self.existed and self.current is None:
            refusal = collided([Collision(self.environment, self.name, deleted=True)], options.based_on or 0)
            refusal.detail += f" {_DELETED}"
            raise refusal
        seen = (
            set_if_any(self.context, self.environment, self.name, options.based_on) if self.existed else None
        )
        shown, present = (side.variables if side else () for side in (seen, self.current))
        body = self.edits.body(shown, present, self.declared, secrets, self.context.limits)
        change = load(SetPatch() if self.existed else SetBody(), body)
        return write_set(
            self.context, self.environment, self.name, change, creating(options) if naming else options
        )

    def _secrets(self, names: list[str]) -> set[str]:
        valid = [name for name in names if is_variable_name(name)]
        return secret_names(self.context, self.environment, self.name, self.globs, valid)


def _fitting(names: list[str], stored: Mapping[str, EntryView], searched: bool) -> list[str]:
    """The first names that make a page. A value too large for it is left out, unless it was searched for."""
    fitting: list[str] = []
    room = _MOST_CHARACTERS
    for name in names:
        size = len(text_of(stored[name]))
        if len(fitting) < MOST_ROWS and (searched or size <= room):
            fitting.append(name)
            room -= size
    return fitting
