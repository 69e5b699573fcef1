"""A set: its entries and history, and importing into it, rolling it back and deleting it."""

from functools import partial

from flask import Response

from varstack.api.parsing import load
from varstack.api.routing import PathNames
from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery, RevisionQuery
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import ImportQuery
from varstack.console.attempts import attempt, onward
from varstack.console.confirming import Confirmation
from varstack.console.forms import Form
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.console.set_differences import set_difference
from varstack.model.events import Filters
from varstack.model.grants import Permission
from varstack.model.refusals import Code, RefusalError
from varstack.operations import audit, environments, set_history, sets
from varstack.operations.context import Call
from varstack.operations.paging import Paging
from varstack.operations.views.sets import SetView
from varstack.operations.views.writes import Written
from varstack.operations.writing import WriteOptions

pages = Pages()
ONE = "/environments/<environment>/sets/<set>"


class RollbackQuery(Strict):
    revision = fields.integer(strict=False, required=True)


class ImportTarget(Strict):
    set = fields.name()


@pages.view(ONE, RevisionQuery)
def variable_set(call: Call, environment: str, set: str, revision: int | None = None) -> Response:
    found = sets.get_set(call, environment, set, revision)
    current = set_if_any(call, environment, set) if revision is not None else found
    return page("set", environment=environment, name=set, found=found, current=current)


@pages.view(f"{ONE}/history", PageQuery)
def set_changes(call: Call, environment: str, set: str, paging: Paging) -> Response:
    history = audit.list_writes(call, audit.Search(Filters(set=set), environment), paging)
    current = set_if_any(call, environment, set)
    return page("set_history", environment=environment, name=set, found=current, history=history)


@pages.form(f"{ONE}/rollback", RollbackQuery)
def roll_back(call: Call, form: Form | None, environment: str, set: str, revision: int) -> Response:
    call.actor.require(Permission.WRITE, environment)
    target, current = sets.get_set(call, environment, set, revision), set_if_any(call, environment, set)
    write = partial(set_history.roll_back, call, environment, set, revision)
    names = {"environment": environment, "set": set}
    return Confirmation(
        "set_rollback", current.revision if current else None, write, "variable_set", names
    ).answer(form, target=target, difference=set_difference(current, target))


@pages.form(f"{ONE}/delete")
def delete_set(call: Call, form: Form | None, environment: str, set: str) -> Response:
    call.actor.require(Permission.WRITE, environment)
    current = sets.get_set(call, environment, set)
    write = partial(sets.delete_set, call, environment, set)
    names = {"environment": environment}
    return Confirmation("set_delete", current.revision, write, "environment", names).answer(
        form, found=current
    )


@pages.form("/environments/<environment>/import", ImportTarget)
def import_file(call: Call, form: Form | None, environment: str, set: str = "main") -> Response:
    call.actor.require(Permission.WRITE, environment)
    environments.get_environment(call, environment)
    name = form["set"].strip() if form else set

    def write(options: WriteOptions) -> Written[SetView]:
        load(PathNames(), {"set": name})
        if not (form and form.upload):
            raise RefusalError(Code.INVALID_REQUEST, "Choose the file. It is not kept after a preview.")
        load(ImportQuery(), {"filename": form.upload.filename})
        filename, data = form.upload.filename, form.upload.data
        return sets.import_file(call, environment, name, filename, data, options, bool(form["sensitive"]))

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "variable_set", environment=environment, set=name)
    difference = (
        set_difference(set_if_any(call, environment, name), tried.resource) if tried.outcome else None
    )
    context = {"environment": environment, "name": name, "difference": difference}
    return page("set_import", tried.status, attempt=tried, form=form or Form(), **context)


def set_if_any(call: Call, environment: str, name: str) -> SetView | None:
    """None if it, or its environment, doesn't exist now."""
    try:
        return sets.get_set(call, environment, name)
    except RefusalError as refusal:
        if refusal.code in (Code.SET_NOT_FOUND, Code.ENVIRONMENT_NOT_FOUND):
            return None
        raise
