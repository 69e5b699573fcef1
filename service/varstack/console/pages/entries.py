"""One large value as a tree, in which one field can be edited in place."""

from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import SetPatch
from varstack.console.attempts import attempt, onward
from varstack.console.editing.entries import Syntax, content_of, text_of
from varstack.console.forms import Form
from varstack.console.pages.sets import ONE
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.console.value_tree import part_at, tree_of
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import RequestContext
from varstack.operations.sets.reading import get_set
from varstack.operations.sets.writing import write_set
from varstack.operations.views.writes import Written

pages = Pages()


class EntryQuery(Strict):
    q = fields.text(load_default="")
    edit = fields.text(load_default="")


@pages.form(f"{ONE}/entries/<variable>", EntryQuery)
def entry(
    context: RequestContext, form: Form | None, environment: str, set: str, variable: str, q: str, edit: str
) -> Response:
    """`edit` is the JSON pointer of the part whose form is open."""
    variable_set = get_set(context, environment, set)
    if variable not in variable_set.variables:
        raise RefusalError(Code.NOT_FOUND, f"{environment}/{set} has no entry for {variable}.")
    root = tree_of(variable, variable_set.variables[variable], q, edit, any_size=True)
    part = part_at(root, edit) if root and edit else None
    syntax, text = text_of(part.data) if part else (Syntax.TEXT, "")
    typed = form or Form({"syntax": syntax, "text": text})

    def write(options: WriteOptions) -> Written[Any]:
        if not edit:
            raise RefusalError(Code.INVALID_REQUEST, "Choose the field to edit.")
        step: dict[str, object] = {"op": "remove"}
        if not typed["remove"]:
            chosen = Syntax.TEXT if typed["syntax"] == Syntax.TEXT else Syntax.JSON
            step = {"op": "replace", **content_of(variable, chosen, typed["text"], False, context.limits)}
        change = load(SetPatch(), {"variables": {variable: {"patch": [{**step, "path": edit}]}}})
        return write_set(context, environment, set, change, options)

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "entry", environment=environment, set=set, variable=variable, q=q or None)
    shown = {"found": variable_set, "variable": variable, "root": root, "editing": part, "q": q, "edit": edit}
    return page("entry", tried.status, attempt=tried, form=typed, **shown)
