"""A set: its entries and history, and importing into it and deleting it."""

from dataclasses import replace
from functools import partial

from flask import Response

from varstack.api.parsing import load
from varstack.api.routes.sets import ImportQuery
from varstack.api.routing import PathNames
from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery, RevisionQuery
from varstack.api.schemas.fields import Strict
from varstack.console.attempts import attempt, onward
from varstack.console.confirming import Confirmation
from varstack.console.flashes import Flash
from varstack.console.forms import Form
from varstack.console.rendering import page
from varstack.console.routing import Pages, page_of
from varstack.console.value_tree import searched_text
from varstack.model.access.grants import Permission
from varstack.model.audit.events import AuditFilters
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.operations.audit.search import AuditSearch, list_writes
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import get_environment
from varstack.operations.paging import Paging
from varstack.operations.sets import writing
from varstack.operations.sets.reading import get_set
from varstack.operations.views.sets import SetView
from varstack.operations.views.writes import Written

pages = Pages()
ONE = "/environments/<environment>/sets/<set>"
_MOST_ENTRIES = 200


class SetQuery(RevisionQuery):
    q = fields.text()
    cursor = fields.integer(strict=False)


class ImportTarget(Strict):
    set = fields.name()


@pages.view(ONE, SetQuery)
def variable_set(
    context: RequestContext,
    environment: str,
    set: str,
    revision: int | None = None,
    q: str = "",
    cursor: int = 0,
) -> Response:
    variable_set = get_set(context, environment, set, revision)
    current = set_if_any(context, environment, set) if revision is not None else variable_set
    matching = [
        name
        for name, entry in variable_set.variables.items()
        if all(word in f"{name} {searched_text(entry)}".lower() for word in q.lower().split())
    ]
    names = page_of(matching, cursor, _MOST_ENTRIES)
    return page(
        "set", environment=environment, name=set, found=variable_set, current=current, names=names, q=q
    )


@pages.view(f"{ONE}/history", PageQuery)
def set_changes(context: RequestContext, environment: str, set: str, paging: Paging) -> Response:
    history = list_writes(context, AuditSearch(AuditFilters(set=set), environment), paging)
    current = set_if_any(context, environment, set)
    return page("set_history", environment=environment, name=set, found=current, history=history)


@pages.form(f"{ONE}/delete")
def delete_set(context: RequestContext, form: Form | None, environment: str, set: str) -> Response:
    context.actor.require(Permission.WRITE, environment)
    current = get_set(context, environment, set)
    write = partial(writing.delete_set, context, environment, set)
    names = {"environment": environment}
    return Confirmation("set_delete", write, "environment", names, Flash.DELETED).answer(form, found=current)


@pages.form("/environments/<environment>/import", ImportTarget)
def import_file(context: RequestContext, form: Form | None, environment: str, set: str = "main") -> Response:
    context.actor.require(Permission.WRITE, environment)
    get_environment(context, environment)
    name = form["set"].strip() if form else set

    def write(options: WriteOptions) -> Written[SetView]:
        load(PathNames(), {"set": name})
        if not (form and form.upload):
            raise RefusalError(Code.INVALID_REQUEST, "Choose the file. It is not kept after a preview.")
        load(ImportQuery(), {"filename": form.upload.filename})
        filename, data = form.upload.filename, form.upload.data
        # A preview shows all that the file would replace, so nothing collides with it.
        options = replace(options, based_on=None) if options.dry_run else options
        return writing.import_file(
            context, environment, name, filename, data, options, bool(form["sensitive"]), bool(form["prune"])
        )

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "variable_set", environment=environment, set=name)
    return page(
        "set_import", tried.status, attempt=tried, form=form or Form(), environment=environment, name=name
    )


def set_if_any(
    context: RequestContext, environment: str, name: str, revision: int | None = None
) -> SetView | None:
    """None if it, or its environment, doesn't exist now, or didn't at the revision."""
    try:
        return get_set(context, environment, name, revision)
    except RefusalError as refusal:
        if refusal.code in (Code.SET_NOT_FOUND, Code.ENVIRONMENT_NOT_FOUND):
            return None
        raise
