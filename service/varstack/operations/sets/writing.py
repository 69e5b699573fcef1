"""Changing one set."""

from collections.abc import Mapping
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Range
from varstack.engine.importing.reader import read_import
from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.names import is_variable_name
from varstack.model.refusals import Code, RefusalError, refusal_of, refusing
from varstack.operations.changes.apply import PendingWrite, WriteOptions, perform
from varstack.operations.context import RequestContext
from varstack.operations.sets.drafting import check_entries, draft_set, draft_set_deletion, warn_of_shadows
from varstack.operations.sets.sensitivity import mark_new_copies
from varstack.operations.views.sets import SetView, set_view
from varstack.operations.views.writes import Nothing, Written


def write_set(
    context: RequestContext, environment: str, name: str, change: SetWrite, options: WriteOptions
) -> Written[SetView]:
    """A whole write makes the set if need be. A partial one needs it to exist."""
    context.actor.require(Permission.WRITE, environment)
    return _write(context, environment, name, change, options, must_exist=not change.whole)


def import_file(
    context: RequestContext,
    environment: str,
    name: str,
    filename: str,
    data: bytes,
    options: WriteOptions,
    sensitive: bool = False,
) -> Written[SetView]:
    """Merge a tfvars or env file into the set, which is made if need be."""
    context.actor.require(Permission.WRITE, environment)
    with refusing(Code.INVALID_FILE):
        imported = read_import(filename, data, context.limits)
    for found in imported:
        if not is_variable_name(found.name):
            raise RefusalError(
                Code.INVALID_FILE, f"{filename}:{found.line}: no Terraform variable can have this name."
            )
    variables = {found.name: EntryWrite(found.content, sensitive=sensitive) for found in imported}
    try:
        return _write(
            context, environment, name, SetWrite(variables=variables), options, action=Action.SET_IMPORT
        )
    except RefusalError as refusal:
        raise _placed(refusal, filename, {found.name: found.line for found in imported}) from None


def delete_set(
    context: RequestContext, environment: str, name: str, options: WriteOptions
) -> Written[Nothing]:
    context.actor.require(Permission.WRITE, environment)

    def plan(write: PendingWrite) -> Nothing:
        before = write.snapshot.require_set(environment, name)
        write.expect(before.stamp)
        draft_set_deletion(write, before)
        return Nothing()

    return perform(context, options, plan)


def _write(
    context: RequestContext,
    environment: str,
    name: str,
    change: SetWrite,
    options: WriteOptions,
    must_exist: bool = False,
    action: Action | None = None,
) -> Written[SetView]:
    check_entries(change.variables, Budget(context.limits))

    def plan(write: PendingWrite) -> SetView:
        snapshot = write.snapshot
        before = (
            snapshot.require_set(environment, name)
            if must_exist
            else snapshot.variable_set(environment, name)
        )
        write.expect(before.stamp if before else None)
        draft_set(write, environment, name, change, action)
        mark_new_copies(write)
        warn_of_shadows(write)
        return set_view(write.draft.require_set(environment, name))

    return perform(context, options, plan)


def _placed(refusal: RefusalError, filename: str, lines: Mapping[str, int]) -> RefusalError:
    """The refusal of entries, with each diagnostic at the file's line that sets its variable."""
    if not refusal.diagnostics:
        return refusal
    return refusal_of(
        refusal.code,
        (
            replace(found, range=Range(filename, line, 1, line, 1))
            if (line := lines.get(found.variable or ""))
            else found
            for found in refusal.diagnostics
        ),
    )
