"""Putting the destruction of values into a draft."""

from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.audit.events import Action, EntryChange, Event
from varstack.model.changes.change_set import Purge
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.entries import StoredName
from varstack.model.sets.variable_set import SetSettings
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.sets.drafting import record_set
from varstack.store.state import catalogue
from varstack.store.state.proposals import names_proposed_for
from varstack.store.state.snapshot import Snapshot


def draft_purge(write: PendingWrite, purge: Purge) -> None:
    """The set or its environment may have been deleted, or only ever proposed."""
    environment, name, variables = purge.environment, purge.set, set(purge.variables)
    _check_ever_held(write.snapshot, environment, name, variables)
    before = write.snapshot.variable_set(environment, name)
    held = before.entries if before else {}
    changes = tuple(
        EntryChange(variable, held.get(variable), held.get(variable) if purge.keep_current else None)
        for variable in sorted(variables)
    )
    if before and not purge.keep_current:
        kept = {variable: entry for variable, entry in held.items() if variable not in variables}
        record_set(
            write, Action.SET_PURGE, before, replace(before, entries=kept, stamp=write.draft.stamp), changes
        )
    else:
        settings = catalogue.last_settings(write.snapshot, [environment]).get(
            (environment, name), SetSettings()
        )
        write.events.append(
            Event(Action.SET_PURGE, environment, name, changes=changes, inheritable=settings.inheritable)
        )
    purged = {StoredName(environment, name, variable) for variable in variables}
    (write.draft.purged_pasts if purge.keep_current else write.draft.purged).update(purged)
    write.warnings += map(_copy_warning, catalogue.copies_of(write.snapshot, purged))


def purgeable(snapshot: Snapshot, environment: str, name: str) -> set[str]:
    """The names that the set ever held, or that were proposed for it."""
    return catalogue.names_ever_in(snapshot, environment, name) | names_proposed_for(
        snapshot.store, environment, name
    )


def _check_ever_held(snapshot: Snapshot, environment: str, name: str, variables: set[str]) -> None:
    held = purgeable(snapshot, environment, name)
    if not held:
        snapshot.require_set(environment, name)
    if unknown := sorted(variables - held):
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
