"""Putting the destruction of values into a draft."""

from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.audit.events import Action, EntryChange, Event
from varstack.model.changes.change_set import Purge
from varstack.model.drafting.catalogue import Catalogue
from varstack.model.drafting.sets import record_set
from varstack.model.drafting.write import DraftWrite
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.entries import StoredName
from varstack.model.sets.variable_set import SetSettings


def draft_purge(write: DraftWrite, purge: Purge) -> None:
    """The set or its environment may have been deleted, or only ever proposed."""
    environment, name, variables = purge.environment, purge.set, set(purge.variables)
    _check_ever_held(write, environment, name, variables)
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
        settings = write.catalogue.last_settings([environment]).get((environment, name), SetSettings())
        write.events.append(
            Event(Action.SET_PURGE, environment, name, changes=changes, inheritable=settings.inheritable)
        )
    purged = {StoredName(environment, name, variable) for variable in variables}
    (write.draft.purged_pasts if purge.keep_current else write.draft.purged).update(purged)
    write.warnings += map(_copy_warning, write.catalogue.copies_of(purged))


def purgeable(catalogue: Catalogue, environment: str, name: str) -> set[str]:
    """The names that the set ever held, or that were proposed for it."""
    return catalogue.names_ever_in(environment, name) | catalogue.names_proposed_for(environment, name)


def _check_ever_held(write: DraftWrite, environment: str, name: str, variables: set[str]) -> None:
    held = purgeable(write.catalogue, environment, name)
    if not held:
        write.snapshot.require_set(environment, name)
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
