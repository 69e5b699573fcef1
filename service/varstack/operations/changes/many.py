"""Changing many sets and environments in one revision, all or nothing."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from varstack.engine.budget import Budget
from varstack.model.access.grants import Permission
from varstack.model.changes.set_write import SetWrite
from varstack.model.environments.environment import EnvironmentSettings
from varstack.model.refusals import Code, RefusalError
from varstack.operations.changes.apply import PendingWrite, WriteOptions, check_tag, perform
from varstack.operations.context import RequestContext
from varstack.operations.environments.drafting import draft_environments
from varstack.operations.sets.drafting import check_entries, draft_set, draft_set_deletion, warn_of_shadows
from varstack.operations.sets.sensitivity import mark_new_copies
from varstack.operations.views.base import View
from varstack.operations.views.sets import SetView, set_view
from varstack.operations.views.writes import Written


@dataclass(frozen=True, slots=True)
class Changes:
    """Sets are by environment and name; None deletes one."""

    sets: Mapping[tuple[str, str], SetWrite | None] = field(default_factory=dict)
    environments: Mapping[str, EnvironmentSettings] = field(default_factory=dict)


class Changed(View, frozen=True):
    """What changed. A set is under `environment/name`, and null if it was deleted."""

    environments: list[str]
    sets: dict[str, SetView | None]


def apply_changes(context: RequestContext, changes: Changes, options: WriteOptions) -> Written[Changed]:
    """A set that doesn't exist is made. The resource, for `If-Match`, is the whole store."""
    context.actor.require(Permission.WRITE)
    owners = {*changes.environments, *(owner for owner, _ in changes.sets)}
    for environment in owners:
        context.actor.require(Permission.WRITE, environment)
    budget = Budget(context.limits)
    for place, change in changes.sets.items():
        with _naming(place):
            check_entries(change.variables if change else {}, budget)

    def plan(write: PendingWrite) -> Changed:
        write.expect_revision(write.snapshot.revision)
        write.snapshot.preload(write.snapshot.environments(owners).values())
        draft_environments(write, changes.environments)
        for place, change in changes.sets.items():
            with _naming(place):
                _draft(write, place, change)
        mark_new_copies(write)
        warn_of_shadows(write)
        sets = {
            "/".join(place): set_view(write.draft.require_set(*place)) if after else None
            for place, after in write.draft.changed_sets.items()
        }
        return Changed(sorted(write.draft.changed_environments), sets)

    return perform(context, options, plan)


def _draft(write: PendingWrite, place: tuple[str, str], change: SetWrite | None) -> None:
    if change is None:
        draft_set_deletion(write, write.snapshot.require_set(*place))
        return
    if change.expected_revision is not None:
        before = write.snapshot.variable_set(*place)
        check_tag(frozenset({str(change.expected_revision)}), before.stamp.revision if before else None)
    draft_set(write, *place, change)


@contextmanager
def _naming(place: tuple[str, str]) -> Iterator[None]:
    """Say which set a refusal is about."""
    try:
        yield
    except RefusalError as refusal:
        if refusal.code not in (Code.FORBIDDEN, Code.UNAVAILABLE):
            refusal.detail = f"{'/'.join(place)}: {refusal.detail}"
        raise
