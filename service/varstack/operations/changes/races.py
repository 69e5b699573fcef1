"""Where a check no longer holds, because other writes came between it and the lock."""

from collections.abc import Mapping
from typing import TypeVar

from varstack.model.environments.inheritance import lineage
from varstack.model.sets.entries import Purged, encode_content
from varstack.model.sets.variable_set import VariableSet
from varstack.operations.changes.check import reach
from varstack.operations.changes.pending import PendingWrite
from varstack.store.state.history import touched_between

K = TypeVar("K")


def disturbed(checked: PendingWrite, write: PendingWrite) -> set[str]:
    """The environments to check again. `write` is the same change as `checked`, over a newer snapshot."""
    draft = write.draft
    reached = draft.environments(reach(write))
    touched = touched_between(write.context.store, checked.snapshot.revision, write.snapshot.revision)
    if touched.everything or checked.draft.uploads.keys() != draft.uploads.keys():
        return set(reached)
    owners = touched.environments | _drafted_differently(checked, write)
    return {
        name
        for name, environment in reached.items()
        if owners.intersection(lineage(draft, name))
        or touched.modules.intersection(environment.settings.uses)
    }


def _drafted_differently(checked: PendingWrite, write: PendingWrite) -> set[str]:
    """A copy's source may have changed, or what a builder works from."""
    environments = [
        {name: after and after.settings for name, after in side.draft.changed_environments.items()}
        for side in (checked, write)
    ]
    sets = [
        {place: after and _content(after) for place, after in side.draft.changed_sets.items()}
        for side in (checked, write)
    ]
    return {
        *(name for name in {*environments[0], *environments[1]} if _differs(name, *environments)),
        *(place[0] for place in {*sets[0], *sets[1]} if _differs(place, *sets)),
    }


def _differs(key: K, one: Mapping[K, object], other: Mapping[K, object]) -> bool:
    return key not in one or key not in other or one[key] != other[key]


def _content(after: VariableSet) -> object:
    """An entry that the write keeps is told by its revision."""
    return after.settings, {
        name: (encode_content(entry.content), entry.merge)
        if entry.stamp == after.stamp and not isinstance(entry.content, Purged)
        else entry.stamp.revision
        for name, entry in after.entries.items()
    }
