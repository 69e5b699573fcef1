"""The environments on which a write bears: on what they get, their verdicts, or who can read their secrets.

Each of them that has `review` must approve the write.
"""

from collections.abc import Iterator

from varstack.engine.codes import DiagnosticCode
from varstack.model.audit.events import Event
from varstack.model.environments.environment import Environment, EnvironmentSettings
from varstack.model.environments.inheritance import lineage
from varstack.model.resolution.never_declared import undeclared_in
from varstack.model.review.rule import handed_down
from varstack.model.sets.entries import SecretRef
from varstack.model.sets.layering import layers
from varstack.operations.changes.pending import PendingWrite


def environments_in_scope(write: PendingWrite) -> set[str]:
    names = {event.environment for event in write.events if event.environment}
    names.update(heir.name for heir in write.snapshot.with_descendants(handed_down(write.events)))
    for event in write.events:
        names |= exposed_by(write, event)
    if write.draft.uploads or write.draft.changed_stores:
        names.update(
            environment.name
            for environment in write.snapshot.all_environments()
            if environment.settings.review
            and (_feels_uploads(write, environment) or any(_redirected_references(write, environment)))
        )
    return names


def exposed_by(write: PendingWrite, event: Event) -> set[str]:
    """The environments whose secrets the event lets further environments inherit.

    An environment passes on what it inherits. So wider `heirs` open its ancestors, and so does a new
    ancestor of one that has heirs or children. What an ancestor holds is all its descendants' secret.
    """
    name, before, after, snapshot = event.environment, event.before, event.after, write.snapshot
    if not (name and isinstance(after, EnvironmentSettings)):
        return set()
    old = before if isinstance(before, EnvironmentSettings) else EnvironmentSettings()
    if set(after.heirs) - set(old.heirs):
        opened = set(lineage(write.draft, name))
    elif before and old.inherits != after.inherits and (after.heirs or snapshot.with_descendants([name])[1:]):
        opened = set(lineage(write.draft, name)) - set(lineage(snapshot, name))
    else:
        return set()
    holders = {
        owner
        for owner, sets in write.draft.sets(opened).items()
        if any(held.settings.inheritable and held.sensitive for held in sets)
    }
    return opened | {heir.name for heir in snapshot.with_descendants(holders)}


def _feels_uploads(write: PendingWrite, environment: Environment) -> bool:
    """One with no `uses` is served any upload. A pinned one feels only a new name that its policy missed."""
    if not write.draft.uploads:
        return False
    if not environment.settings.uses:
        return True
    return DiagnosticCode.NEVER_DECLARED in environment.settings.policy.errors and any(
        undeclared_in(write.snapshot, held, held.entries) != undeclared_in(write.draft, held, held.entries)
        for held in layers(write.snapshot, environment.name)
    )


def _redirected_references(write: PendingWrite, environment: Environment) -> Iterator[SecretRef]:
    """The references in its sets that would lead elsewhere, or be newly allowed or refused."""
    for held in layers(write.snapshot, environment.name) if write.draft.changed_stores else ():
        for entry in held.entries.values():
            if isinstance(reference := entry.content, SecretRef):
                stores = (state.secret_store(reference.store) for state in (write.snapshot, write.draft))
                old, new = (
                    store and (store.location, store.allows(held.environment, reference.path))
                    for store in stores
                )
                if old != new:
                    yield reference
