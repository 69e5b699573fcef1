"""The environments that a write bears on: their values, their validity, or who can read their secrets.

Each of them that has `review` must approve the write.
"""

from varstack.model.audit.events import Event
from varstack.model.dependencies import (
    DependencyKey,
    EnvironmentKey,
    OutputsKey,
    changed_keys,
    dependent_environments,
    depends_on,
    global_keys,
    has_other_rules,
    inherited_keys,
    reads_differently,
)
from varstack.model.environments.environment import EnvironmentSettings
from varstack.model.environments.inheritance import lineage
from varstack.model.outputs.graph import OutputGraph
from varstack.model.outputs.lookup import has_secret_outputs
from varstack.operations.changes.pending import PendingWrite


def environments_in_scope(write: PendingWrite) -> set[str]:
    snapshot, draft = write.snapshot, write.draft
    names = {event.environment for event in write.events if event.environment}
    names |= dependent_environments(snapshot, inherited_keys(write.events))
    for event in write.events:
        names |= exposed_by(write, event)
    changed = changed_keys(draft)
    names |= _reading_other_outputs(write, changed)
    keys = global_keys(changed)
    for environment in snapshot.all_environments() if keys else ():
        # One with no `uses` is served any upload. Under review, all others pin their versions.
        if environment.settings.review and (
            (draft.uploads and not environment.settings.uses)
            or (draft.changed_rules and has_other_rules(snapshot, draft, environment))
            or (depends_on(snapshot, environment, keys) and reads_differently(snapshot, draft, environment))
        ):
            names.add(environment.name)
    return names


def _reading_other_outputs(write: PendingWrite, changed: set[DependencyKey]) -> set[str]:
    """The reviewed environments whose expressions get other outputs, as when an ancestor's pin moves."""
    snapshot, keys = write.snapshot, {key for key in changed if isinstance(key, EnvironmentKey | OutputsKey)}
    if not (keys and snapshot.expression_reads().modules):
        return set()
    graph, reached = OutputGraph(snapshot), snapshot.environments(dependent_environments(snapshot, keys))
    return {
        name
        for name, environment in reached.items()
        if environment.settings.review and graph.may_read(name) and write.draft.environment(name)
        if reads_differently(snapshot, write.draft, environment)
    }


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
        or has_secret_outputs(write.draft, owner)
    }
    return opened | {heir.name for heir in snapshot.with_descendants(holders)}
