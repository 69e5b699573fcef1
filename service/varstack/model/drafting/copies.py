"""Entries whose content is another stored entry's, now or in the past."""

from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.access.grants import Permission, forbidden
from varstack.model.audit.events import Action
from varstack.model.changes.set_write import EntryWrite
from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.inheritance import lineage
from varstack.model.refusals import Code, RefusalError, over_limit
from varstack.model.sets.entries import EntryContent, Purged, StoredName, encode_content
from varstack.model.sets.variable_set import VariableSet


def with_content(write: DraftWrite, target: StoredName, entry: EntryWrite) -> EntryWrite:
    """The entry with its copy's content, as from before this write, so one write can rename or swap."""
    origin = entry.copy_of
    if origin is None:
        return entry
    source = _source(write, target.environment, origin, entry)
    original = source.entries[origin.variable]
    if isinstance(original.content, Purged):
        raise RefusalError(Code.PURGED, f"The value of {origin} was purged, so it can't be restored.")
    taken = replace(
        entry,
        content=entry.content or original.content,
        original=None if entry.content else original.identity(origin),
        description=original.description if entry.description is None else entry.description,
        merge=original.merge if entry.merge is None else entry.merge,
    )
    sensitive = origin.variable in source.sensitive
    if sensitive and origin.environment == target.environment and not _may_move(write, source):
        raise forbidden(Permission.REVEAL)
    if entry.copy_at is not None and (origin == target or _is_rollback(write, target)):
        return _restored(write, target, taken, sensitive)
    leaves = sensitive and origin.environment != target.environment
    if leaves and not write.actor.may_reveal_set(
        entry.via or origin.environment, source.settings.module_globs
    ):
        raise forbidden(Permission.REVEAL)
    _count_copy(write, original.content)
    return replace(taken, sensitive=entry.sensitive or sensitive)


def _may_move(write: DraftWrite, source: VariableSet) -> bool:
    """Whether the writer may move a secret. One for some modules must not give them others' secrets."""
    globs = source.settings.module_globs
    return write.actor.may_write_for(source.environment, globs) or write.actor.may_reveal_set(
        source.environment, globs
    )


def _is_rollback(write: DraftWrite, target: StoredName) -> bool:
    """What a rollback copies is the name's own past, though that may lie under an earlier name."""
    change = write.changes.sets.get((target.environment, target.set))
    return change is not None and change.action is Action.SET_ROLLBACK


def _restored(write: DraftWrite, target: StoredName, taken: EntryWrite, is_secret: bool) -> EntryWrite:
    """Its own past is no copy. Where that is also its present, even a secret stays as it is."""
    current = write.snapshot.variable_set(target.environment, target.set)
    held = current.entries.get(target.variable) if current else None
    if held and held.identity(target) == taken.original:
        return replace(taken, copy_of=None, content=None)
    if is_secret:
        summary = f"an old value of the secret {target} is served again"
        detail = "If it was rotated since, keep the current secrets, or name the variables to roll back."
        write.warnings.append(
            Diagnostic(Severity.WARNING, DiagnosticCode.SECRET_RESTORED, summary, detail, target.variable)
        )
    return replace(taken, copy_of=None)


def _count_copy(write: DraftWrite, content: EntryContent) -> None:
    """Count a copy's size. A write may copy as much as it could have sent."""
    write.copied_bytes += len(encode_content(content))
    limits = write.limits
    if write.copied_bytes > limits.request_bytes:
        raise over_limit(limits, "request_bytes", "the values to copy are too large for one write")


def _source(write: DraftWrite, environment: str, origin: StoredName, entry: EntryWrite) -> VariableSet:
    actor = write.actor
    source = write.snapshot_at(entry.copy_at).variable_set(origin.environment, origin.set)
    visible = (
        entry.via
        or actor.may(Permission.READ, origin.environment)
        or actor.may_reveal_all(origin.environment)
        or (source and actor.may_reveal_set(origin.environment, source.settings.module_globs))
        or (
            source and source.settings.inheritable and origin.environment in lineage(write.draft, environment)
        )
    )
    if not visible:
        raise forbidden(Permission.READ)
    if source is None or origin.variable not in source.entries:
        raise RefusalError(Code.INVALID_ENTRY, f"copy_of: there is no {origin}.")
    return source
