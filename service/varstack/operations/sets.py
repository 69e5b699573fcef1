"""Reading and changing one set."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Range, SourceKind
from varstack.engine.importing.reader import read_import
from varstack.model.editing import EntryWrite, SetWrite
from varstack.model.entries import Literal
from varstack.model.events import Action
from varstack.model.grants import Permission, forbidden
from varstack.model.layering import layers
from varstack.model.names import is_variable_name
from varstack.model.reads import Origin, Origins, Read, ReadAction
from varstack.model.refusals import Code, RefusalError, refusal_of, refusing
from varstack.model.sets import VariableSet
from varstack.operations.context import Call
from varstack.operations.paging import Paging, Word
from varstack.operations.sensitivity import mark_new_copies
from varstack.operations.set_drafting import check_entries, draft_set, draft_set_deletion, warn_of_shadows
from varstack.operations.views.base import Page
from varstack.operations.views.sets import SetView, set_view
from varstack.operations.views.writes import Nothing, Written
from varstack.operations.writing import Write, WriteOptions, perform


def list_sets(
    call: Call, environment: str, paging: Paging, inherited: bool = False, revision: int | None = None
) -> Page[SetView]:
    """By environment and name. `inherited` adds those that it sees through its ancestors."""
    call.actor.require(Permission.READ, environment)
    snapshot = call.snapshot_at(revision)
    snapshot.require_environment(environment)
    seen = layers(snapshot, environment) if inherited else snapshot.sets([environment])[environment]
    after = paging.after(Word, "")
    return paging.page(sorted((found for found in seen if str(found) > after), key=str), str, set_view)


def get_set(
    call: Call, environment: str, name: str, revision: int | None = None, reveal: bool = False
) -> SetView:
    call.actor.require(Permission.REVEAL if reveal else Permission.READ, environment)
    snapshot = call.snapshot_at(revision)
    if reveal and not call.actor.may_reveal_all(environment):
        asked = snapshot.variable_set(environment, name)
        if not (asked and call.actor.may_reveal_set(environment, asked.settings.module_globs)):
            raise forbidden(Permission.REVEAL)
    found = snapshot.require_set(environment, name)
    if reveal:
        _log_reveal(call, found, snapshot.revision)
    return set_view(found, reveal)


def write_set(
    call: Call, environment: str, name: str, change: SetWrite, options: WriteOptions
) -> Written[SetView]:
    """A whole write makes the set if need be. A partial one needs it to exist."""
    call.actor.require(Permission.WRITE, environment)
    return _write(call, environment, name, change, options, must_exist=not change.whole)


def import_file(
    call: Call,
    environment: str,
    name: str,
    filename: str,
    data: bytes,
    options: WriteOptions,
    sensitive: bool = False,
) -> Written[SetView]:
    """Merge a tfvars or env file into the set, which is made if need be."""
    call.actor.require(Permission.WRITE, environment)
    with refusing(Code.INVALID_FILE):
        imported = read_import(filename, data, call.limits)
    for found in imported:
        if not is_variable_name(found.name):
            raise RefusalError(
                Code.INVALID_FILE, f"{filename}:{found.line}: no Terraform variable can have this name."
            )
    variables = {found.name: EntryWrite(found.content, sensitive=sensitive) for found in imported}
    try:
        return _write(
            call, environment, name, SetWrite(variables=variables), options, action=Action.SET_IMPORT
        )
    except RefusalError as refusal:
        raise _placed(refusal, filename, {found.name: found.line for found in imported}) from None


def delete_set(call: Call, environment: str, name: str, options: WriteOptions) -> Written[Nothing]:
    call.actor.require(Permission.WRITE, environment)

    def plan(write: Write) -> Nothing:
        before = write.snapshot.require_set(environment, name)
        write.expect(before.stamp)
        draft_set_deletion(write, before)
        return Nothing()

    return perform(call, options, plan)


def _write(
    call: Call,
    environment: str,
    name: str,
    change: SetWrite,
    options: WriteOptions,
    must_exist: bool = False,
    action: Action | None = None,
) -> Written[SetView]:
    check_entries(change.variables, Budget(call.limits))

    def plan(write: Write) -> SetView:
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

    return perform(call, options, plan)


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


def _log_reveal(call: Call, found: VariableSet, revision: int) -> None:
    origins = Origins(dict.fromkeys(found.entries, Origin(SourceKind.SET, found.environment, found.name)))
    revealed = any(
        name in found.sensitive and isinstance(entry.content, Literal)
        for name, entry in found.entries.items()
    )
    now = datetime.now(UTC)
    read = Read(
        now,
        call.author,
        ReadAction.SET_REVEAL,
        found.environment,
        None,
        None,
        revision,
        revealed,
        True,
        origins,
    )
    call.store.read_log.record(read)
