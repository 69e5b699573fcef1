"""One large value as a tree, in which one field can be edited in place."""

from typing import Any
from urllib.parse import unquote

from flask import Response, request

from varstack.api.parsing import load
from varstack.api.routes.placing import ValuesBody
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import SetPatch
from varstack.console.attempts import attempt, onward
from varstack.console.editing.entries import Syntax, content_of, text_of
from varstack.console.forms import Form
from varstack.console.pages.sets import ONE, set_if_any
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.console.value_tree import part_at, tree_of
from varstack.model.changes.collisions import Collision
from varstack.model.changes.options import WriteOptions, collided
from varstack.model.changes.patches import keys_of, pointer_of
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.alignment import follow
from varstack.model.sets.temporary import TEMPORARY_SET
from varstack.operations.context import RequestContext
from varstack.operations.sets.placing import write_values
from varstack.operations.sets.reading import get_set
from varstack.operations.sets.writing import write_set
from varstack.operations.views.paths import collection_of
from varstack.operations.views.sets import SetView
from varstack.operations.views.writes import Written

pages = Pages()


class EntryQuery(Strict):
    q = fields.text(load_default="")
    edit = fields.text()
    at = fields.integer(strict=False, load_default=None)


@pages.form(f"{ONE}/entries/<variable>", EntryQuery)
def entry(
    context: RequestContext,
    form: Form | None,
    environment: str,
    set: str,
    variable: str,
    q: str,
    at: int | None,
    **_: str,
) -> Response:
    """`edit` is the JSON pointer of the part whose form is open, as the value was at the revision `at`."""
    variable_set = get_set(context, environment, set)
    if variable not in variable_set.variables:
        raise RefusalError(Code.NOT_FOUND, f"{environment}/{set} has no entry for {variable}.")
    # A key may begin or end with a space, so the pointer is taken as it was sent.
    asked = unquote(form["pointer"]) if form else request.args.get("edit", "")
    seen = form.revision("pointer_at") if form else at
    edit = _followed(context, variable_set, variable, asked, seen)
    root = tree_of(variable, variable_set.variables[variable], q, edit, any_size=True)
    part = part_at(root, edit) if root and edit else None
    syntax, text = text_of(part.data) if part else (Syntax.TEXT, "")
    typed = form or Form({"syntax": syntax, "text": text})

    def write(options: WriteOptions) -> Written[Any]:
        overtaken = [Collision(environment, set, variable, actor=variable_set.variables[variable].actor)]
        if not asked:
            raise RefusalError(Code.INVALID_REQUEST, "Choose the field to edit.")
        if not edit:
            raise collided(overtaken, seen or 0)
        step: dict[str, object] = {"op": "remove"}
        if not typed["remove"]:
            chosen = Syntax.TEXT if typed["syntax"] == Syntax.TEXT else Syntax.JSON
            step = {"op": "replace", **content_of(variable, chosen, typed["text"], False, context.limits)}
        patch = {"patch": [{**step, "path": edit}]}
        if not typed["until"]:
            return write_set(
                context, environment, set, load(SetPatch(), {"variables": {variable: patch}}), options
            )
        if options.based_on is not None and variable_set.variables[variable].revision > options.based_on:
            raise collided(overtaken, options.based_on)
        body = {"variables": {variable: {**patch, "expires_at": typed["until"]}}, "set": TEMPORARY_SET}
        return write_values(context, environment, load(ValuesBody(), body), options)

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "entry", environment=environment, set=set, variable=variable)
    shown = {
        "found": variable_set,
        "variable": variable,
        "root": root,
        "editing": part,
        "q": q,
        "asked": asked,
    }
    return page("entry", tried.status, attempt=tried, form=typed, **shown)


def _followed(
    context: RequestContext, current: SetView, variable: str, pointer: str, seen: int | None
) -> str:
    """Where the part is now that had this pointer then. It is empty if that can't be told."""
    stored = current.variables[variable]
    if seen is None or stored.revision <= seen:
        return pointer
    earlier = set_if_any(context, current.environment, current.name, seen)
    before = collection_of(earlier.variables[variable]) if earlier and variable in earlier.variables else None
    return pointer_of(follow(keys_of(pointer), before, collection_of(stored)) or ())
