"""Logging the values that a write copies out of their environment."""

from collections import defaultdict

from varstack.engine.diagnostics import SourceKind
from varstack.model.audit.reads import Origin, Origins, Read, ReadAction
from varstack.model.sets.entries import StoredName
from varstack.operations.changes.pending import PendingWrite


def log_copies(write: PendingWrite) -> None:
    """A value that leaves its environment counts as read there."""
    leaving: defaultdict[str, dict[StoredName, bool]] = defaultdict(dict)
    for event in write.events:
        for change in event.changes:
            origin = change.after.copied_from if change.after and change.after is not change.before else None
            if origin and event.environment and event.set and origin.environment != event.environment:
                copy = write.draft.require_set(event.environment, event.set)
                leaving[origin.environment][origin] = change.variable in copy.sensitive
    for environment, is_secret in leaving.items():
        origins = Origins(
            {name.variable: Origin(SourceKind.SET, environment, name.set) for name in is_secret}
        )
        read = Read(
            at=write.draft.stamp.at,
            author=write.context.author,
            action=ReadAction.SET_COPY,
            environment=environment,
            module=None,
            version=None,
            revision=write.snapshot.revision,
            revealed=any(is_secret.values()),
            valid=True,
            origins=origins,
        )
        write.context.store.read_log.record(read)
