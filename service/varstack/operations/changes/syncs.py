"""A repository's sync: a change that is ordered after its last one."""

from dataclasses import replace

import msgspec

from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.changes.syncs import SyncRecord, SyncWrite
from varstack.operations.changes.many import Changed, apply_changes
from varstack.operations.context import RequestContext
from varstack.operations.views.base import View
from varstack.operations.views.writes import Written
from varstack.store.state.syncs import last_sync


class LastSync(View, frozen=True):
    """`last` is null before a repository's first sync. `revision` is the newest of the whole store."""

    revision: int
    last: SyncRecord | None


def get_last_sync(context: RequestContext, managed_by: str) -> LastSync:
    actor = context.actor
    actor.require(Permission.READ)
    if last := last_sync(context.store, managed_by):
        seen = {name: kept for name, kept in last.environments.items() if actor.may(Permission.READ, name)}
        last = msgspec.structs.replace(last, environments=seen)
    return LastSync(context.head.revision, last)


def sync(
    context: RequestContext, changes: ChangeSet, record: SyncRecord, options: WriteOptions
) -> Written[Changed]:
    """It needs the right to write to every environment that the last one kept, so none can hijack it."""
    assert options.managed_by, "the route requires it"
    context.actor.require(Permission.WRITE)
    last = last_sync(context.store, options.managed_by)
    for environment in {*record.environments, *(last.environments if last else ())}:
        context.actor.require(Permission.WRITE, environment)
    write = SyncWrite(options.managed_by, record)
    write.check_follows(last)
    return apply_changes(context, replace(changes, sync=write, judged_together=True), options)
