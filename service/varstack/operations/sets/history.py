"""Going back to an earlier version of a set, and destroying a value's past."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.resolution.inputs import JsonContent
from varstack.engine.suggestions import did_you_mean
from varstack.engine.values.json import Json
from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action
from varstack.model.changes.change_set import ChangeSet, Purge
from varstack.model.changes.options import WriteOptions
from varstack.model.changes.set_write import RESET_BY_PUT, EntryWrite, SetWrite
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.alignment import UndoError, undone
from varstack.model.sets.copy_links import linked_spans
from varstack.model.sets.entries import Purged, StoredName, WholeValue
from varstack.model.sets.paths import is_same
from varstack.model.sets.plain_data import plain_data
from varstack.model.sets.variable_set import VariableSet
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.sets.writing import set_resource, write_set
from varstack.operations.views.sets import SetView
from varstack.operations.views.writes import Nothing, Written
from varstack.store.state.copy_links import links_around
from varstack.store.state.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Rollback:
    """A request to roll back. With `variables`, only those go back, and the settings stay.

    `keep_secrets` leaves each secret as it is, and `skip_purged` each name whose old value was purged.
    """

    revision: int
    variables: tuple[str, ...] | None = None
    keep_secrets: bool = False
    skip_purged: bool = False


def roll_back(
    context: RequestContext, environment: str, name: str, wanted: Rollback, options: WriteOptions
) -> Written[SetView]:
    """Write the set as it was at the revision, as a new revision. It brings back a deleted set too."""
    context.actor.require(Permission.WRITE, environment)
    revision, past = wanted.revision, context.snapshot_at(wanted.revision)
    target = (past.variable_set if wanted.variables else past.require_set)(environment, name)

    def build(snapshot: Snapshot) -> ChangeSet:
        if target and snapshot.environment(environment) is None:
            detail = (
                f"The environment {environment} was deleted, so its set can't be brought back yet. Make the "
                f"environment again first: its settings are still there at revision {revision}."
            )
            raise RefusalError(Code.ENVIRONMENT_NOT_FOUND, detail)
        current = (snapshot.variable_set if target else snapshot.require_set)(environment, name)
        keeps_settings = target is None or (wanted.variables and current)
        settings = (
            {} if keeps_settings else {key: getattr(target and target.settings, key) for key in RESET_BY_PUT}
        )
        variables = _going_back(wanted, target, current)
        for variable in current.entries.keys() & (wanted.variables or ()) if current else ():
            if variables[variable] is None and not (target and variable in target.entries):
                variables[variable] = _under_earlier_name(
                    snapshot, past, StoredName(environment, name, variable)
                )
        whole = not wanted.variables
        return ChangeSet(
            sets={(environment, name): SetWrite(settings, variables, whole, action=Action.SET_ROLLBACK)}
        )

    options = replace(options, message=options.message or f"Roll back to revision {revision}")
    resource = set_resource(environment, name)

    def view(write: PendingWrite) -> SetView:
        write.warnings += map(_not_restored, sorted(_purged(wanted, target)))
        return resource.view(write)

    return replace(apply(context, build, options, replace(resource, view=view)), created=False)


def undo_change(
    context: RequestContext, name: StoredName, revision: int, options: WriteOptions
) -> Written[SetView]:
    """Undo what one revision did to an entry. Of a list or a map, the parts that were changed later stay."""
    context.actor.require(Permission.WRITE, name.environment)
    holders = [
        context.snapshot_at(at).variable_set(name.environment, name.set)
        for at in (revision - 1, revision, None)
    ]
    sides = [_collection(context, holder, name.variable) for holder in holders]
    if None in sides or is_same(sides[1], sides[2]):
        return roll_back(
            context, name.environment, name.set, Rollback(revision - 1, (name.variable,)), options
        )
    try:
        content = JsonContent(undone(*sides))
    except UndoError:
        detail = (
            f"The part of {name.variable} that revision {revision} changed has been changed again since. "
            "Undo the later change first, or edit the value."
        )
        raise RefusalError(Code.INVALID_REQUEST, detail) from None
    change = SetWrite(variables={name.variable: EntryWrite(content)}, action=Action.SET_ROLLBACK)
    message = options.message or f"Undo revision {revision} of {name.variable}"
    based_on = context.head.revision if options.based_on is None else options.based_on
    return write_set(
        context, name.environment, name.set, change, replace(options, message=message, based_on=based_on)
    )


def _collection(context: RequestContext, holder: VariableSet | None, variable: str) -> Json:
    """The entry as a list or a map, or None if it is anything else, or a secret."""
    entry = holder.entries.get(variable) if holder and variable not in holder.sensitive else None
    with suppress(DiagnosticError):
        if entry and isinstance(entry.content, WholeValue):
            data = plain_data(entry.content, Budget(context.limits))
            return data if isinstance(data, list | dict) else None
    return None


def _purged(wanted: Rollback, target: VariableSet | None) -> set[str]:
    entries = target.entries.items() if target and wanted.skip_purged and not wanted.variables else ()
    return {name for name, entry in entries if isinstance(entry.content, Purged)}


def _not_restored(variable: str) -> Diagnostic:
    summary = f"{variable} is not brought back, since its old value was purged"
    return Diagnostic(
        Severity.WARNING, DiagnosticCode.NOT_RESTORED, summary, "Set it anew if it is needed.", variable
    )


def _going_back(
    wanted: Rollback, target: VariableSet | None, current: VariableSet | None
) -> dict[str, EntryWrite | None]:
    old, new = (side.entries if side else {} for side in (target, current))
    if unknown := sorted(set(wanted.variables or ()) - old.keys() - new.keys()):
        detail = f"The set holds no {', '.join(unknown)}, now or at revision {wanted.revision}."
        raise RefusalError(Code.INVALID_REQUEST, f"{detail} {did_you_mean(unknown[0], [*old, *new])}".strip())
    kept = {name for side in (target, current) if side and wanted.keep_secrets for name in side.sensitive}
    kept |= _purged(wanted, target)
    variables: dict[str, EntryWrite | None] = {}
    for name in wanted.variables or {**old, **new}:
        if name in kept:
            held = new.get(name)
            variables[name] = EntryWrite(description=held.description, merge=held.merge) if held else None
        else:
            variables[name] = _as_it_was(target, name, wanted.revision)
    return variables


def _under_earlier_name(snapshot: Snapshot, past: Snapshot, name: StoredName) -> EntryWrite | None:
    """Bring back what the variable held before it was renamed, or moved within its environment."""
    for span in sorted(linked_spans(links_around(snapshot, [name]), [name], later=False)):
        if span.name.environment == name.environment and span.holds(past.revision):
            holder = past.variable_set(name.environment, span.name.set)
            if entry := _as_it_was(holder, span.name.variable, past.revision):
                return entry
    return None


def _as_it_was(holder: VariableSet | None, variable: str, revision: int) -> EntryWrite | None:
    """An entry whose time has passed since is not brought back."""
    entry = holder.entries.get(variable) if holder else None
    if not (holder and entry) or (entry.expires_at and entry.expires_at <= datetime.now(UTC)):
        return None
    return EntryWrite(
        copy_of=holder.stored_name(variable),
        copy_at=revision,
        expires_at=entry.expires_at,
        lasts=entry.expires_at is None,
        promote=entry.promote,
    )


def purge(context: RequestContext, wanted: Purge, options: WriteOptions) -> Written[Nothing]:
    resource = WriteTarget(set_resource(wanted.environment, wanted.set).revision, lambda _: Nothing())
    return replace(apply(context, ChangeSet(purges=(wanted,)), options, resource), created=False)
