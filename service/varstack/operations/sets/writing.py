"""Changing one set."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec

from varstack.engine.diagnostics import Range
from varstack.engine.importing.reader import read_import
from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.names import is_variable_name
from varstack.model.refusals import Code, RefusalError, refusal_of, refusing
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.context import RequestContext
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.sets import SetView, set_view
from varstack.operations.views.writes import Nothing, Written
from varstack.store.state.snapshot import Snapshot


def write_set(
    context: RequestContext, environment: str, name: str, change: SetWrite, options: WriteOptions
) -> Written[SetView]:
    """Write a set. A whole write makes it if need be, and a partial one needs it to exist."""
    resource = set_resource(environment, name, must_exist=not change.whole)
    return apply(context, ChangeSet(sets={(environment, name): change}), options, resource)


def import_file(
    context: RequestContext,
    environment: str,
    name: str,
    filename: str,
    data: bytes,
    options: WriteOptions,
    sensitive: bool = False,
    prune: bool = False,
) -> Written[SetView]:
    """Merge a tfvars or env file into the set, which is made if need be.

    With `prune`, the entries that the file lacks go, unless they are secrets.
    """
    context.actor.require(Permission.WRITE, environment)
    with refusing(Code.INVALID_FILE):
        imported = read_import(filename, data, context.limits)
    for variable in imported:
        if not is_variable_name(variable.name):
            raise RefusalError(
                Code.INVALID_FILE, f"{filename}:{variable.line}: no Terraform variable can have this name."
            )
    variables = {
        item.name: EntryWrite(item.content, sensitive=sensitive, comment=item.comment or None)
        for item in imported
    }

    def changes(snapshot: Snapshot) -> ChangeSet:
        before = snapshot.variable_set(environment, name) if prune else None
        gone = dict.fromkeys(before.entries.keys() - before.sensitive if before else ())
        return ChangeSet(
            sets={(environment, name): SetWrite(variables=gone | variables, action=Action.SET_IMPORT)}
        )

    try:
        written = apply(context, changes, options, set_resource(environment, name))
    except RefusalError as refusal:
        raise _placed(refusal, filename, {item.name: item.line for item in imported}) from None
    diagnostics = [*diagnostic_views(imported.warnings), *written.outcome.diagnostics]
    return replace(written, outcome=msgspec.structs.replace(written.outcome, diagnostics=diagnostics))


def delete_set(
    context: RequestContext, environment: str, name: str, options: WriteOptions
) -> Written[Nothing]:
    resource = WriteTarget(set_resource(environment, name, must_exist=True).revision, lambda _: Nothing())
    return apply(context, ChangeSet(sets={(environment, name): None}), options, resource)


def set_resource(environment: str, name: str, must_exist: bool = False) -> WriteTarget[SetView]:
    def revision(snapshot: Snapshot) -> int | None:
        before = (snapshot.require_set if must_exist else snapshot.variable_set)(environment, name)
        return before.stamp.revision if before else None

    return WriteTarget(revision, lambda write: set_view(write.draft.require_set(environment, name)))


def _placed(refusal: RefusalError, filename: str, lines: Mapping[str, int]) -> RefusalError:
    """The refusal of entries, with each diagnostic at the file's line that sets its variable."""
    if not refusal.diagnostics:
        return refusal
    return refusal_of(
        refusal.code,
        (
            replace(diagnostic, range=Range(filename, line, 1, line, 1))
            if (line := lines.get(diagnostic.variable or ""))
            else diagnostic
            for diagnostic in refusal.diagnostics
        ),
    )
