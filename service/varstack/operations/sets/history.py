"""Going back to an earlier version of a set, and destroying a value's past."""

from dataclasses import asdict, replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action, EntryChange, Event
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.entries import Entry, Purged, StoredName
from varstack.model.sets.variable_set import VariableSet
from varstack.operations.changes.apply import PendingWrite, WriteOptions, perform
from varstack.operations.context import RequestContext
from varstack.operations.sets.drafting import draft_set, record_set, warn_of_shadows
from varstack.operations.views.sets import SetView, set_view
from varstack.operations.views.writes import Nothing, Written
from varstack.store.state import catalogue
from varstack.store.state.snapshot import Snapshot


def roll_back(
    context: RequestContext, environment: str, name: str, revision: int, options: WriteOptions
) -> Written[SetView]:
    """Write the set as it was at the revision, as a new revision. It brings back a deleted set too."""
    context.actor.require(Permission.WRITE, environment)
    context.snapshot_at(revision)

    def plan(write: PendingWrite) -> SetView:
        # Read under the lock too, or a purge that came between would be undone.
        target = Snapshot(context.store, write.snapshot.head, revision).require_set(environment, name)
        current = write.snapshot.variable_set(environment, name)
        write.expect(current.stamp if current else None)
        variables = {
            variable: _restoring(target, current, variable, entry)
            for variable, entry in target.entries.items()
        }
        after = draft_set(
            write,
            environment,
            name,
            SetWrite(asdict(target.settings), variables, whole=True),
            Action.SET_ROLLBACK,
        )
        warn_of_shadows(write)
        return set_view(after)

    written = perform(
        context, replace(options, message=options.message or f"Roll back to revision {revision}"), plan
    )
    return replace(written, created=False)


def purge(
    context: RequestContext, environment: str, name: str, variables: list[str], options: WriteOptions
) -> Written[Nothing]:
    """Destroy every version of these names, the current one too. The set or environment may be deleted."""
    context.actor.require(Permission.ADMINISTER)

    def plan(write: PendingWrite) -> Nothing:
        _check_ever_held(write.snapshot, environment, name, variables)
        before = write.snapshot.variable_set(environment, name)
        write.expect(before.stamp if before else None)
        held = before.entries if before else {}
        changes = tuple(
            EntryChange(variable, held.get(variable), None) for variable in sorted(set(variables))
        )
        if before:
            kept = {variable: entry for variable, entry in held.items() if variable not in variables}
            record_set(
                write,
                Action.SET_PURGE,
                before,
                replace(before, entries=kept, stamp=write.draft.stamp),
                changes,
            )
        else:
            inheritable = catalogue.last_settings(write.snapshot, [environment])[
                environment, name
            ].inheritable
            write.events.append(
                Event(Action.SET_PURGE, environment, name, changes=changes, inheritable=inheritable)
            )
        write.draft.purged.update(StoredName(environment, name, variable) for variable in variables)
        write.warnings += map(_copy_warning, catalogue.copies_of(write.snapshot, write.draft.purged))
        return Nothing()

    return replace(perform(context, options, plan), created=False)


def _restoring(target: VariableSet, current: VariableSet | None, variable: str, entry: Entry) -> EntryWrite:
    if isinstance(entry.content, Purged):
        detail = f"The value of {target.stored_name(variable)} was purged, so it can't be restored."
        raise RefusalError(Code.PURGED, detail)
    untouched = current and variable in current.entries and current.entries[variable].stamp == entry.stamp
    return EntryWrite(None if untouched else entry.content, description=entry.description, merge=entry.merge)


def _check_ever_held(snapshot: Snapshot, environment: str, name: str, variables: list[str]) -> None:
    held = catalogue.names_ever_in(snapshot, environment, name)
    if not held:
        snapshot.require_set(environment, name)
    if unknown := sorted(set(variables) - held):
        raise RefusalError(
            Code.INVALID_REQUEST, f"{environment}/{name} never held {', '.join(unknown)}. Nothing was purged."
        )


def _copy_warning(copy: StoredName) -> Diagnostic:
    summary = f"a purged value was once copied to {copy}"
    return Diagnostic(
        Severity.WARNING,
        DiagnosticCode.COPY_REMAINS,
        summary,
        "A copy has keys of its own. Purge it too.",
        copy.variable,
    )
