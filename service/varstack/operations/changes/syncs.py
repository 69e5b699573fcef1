"""Syncing a repository: the client says what its files hold, and the service plans and saves the change."""

from dataclasses import dataclass, replace
from functools import partial

import msgspec

from varstack.model.access.grants import Actor, Permission, forbidden
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.lints.settings import LintSettings
from varstack.model.refusals import Code, RefusalError
from varstack.model.repositories.files import RepositoryFiles
from varstack.model.repositories.planning import SyncPlan, plan_sync
from varstack.model.repositories.records import USES, SyncRecord
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.new_lints import new_lints
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.views.syncs import LastSync, Synced, synced_view, without_uncompared
from varstack.operations.views.writes import Written
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.syncs import all_repositories, last_sync

_SHORT = 12


@dataclass(frozen=True, slots=True)
class SyncRequest:
    """A request to sync. `follows` is the last sync's commit, if that is in this commit's history."""

    managed_by: str
    files: RepositoryFiles
    follows: str | None = None
    adopt: bool = False
    allow_older: bool = False

    def is_behind(self, last: SyncRecord | None) -> bool:
        """Whether it could undo a newer sync."""
        synced = last.commit if last and not self.allow_older else None
        return synced is not None and synced not in (self.files.commit, self.follows)


def get_last_sync(context: RequestContext, managed_by: str) -> LastSync:
    actor = context.actor
    actor.require(Permission.READ)
    if last := last_sync(context.store, managed_by):
        seen = {name: kept for name, kept in last.environments.items() if actor.may(Permission.READ, name)}
        # A comment's place may tell of the values of any environment.
        lint = last.lint if actor.may_everywhere(Permission.READ) else LintSettings(last.lint.ignore)
        last = msgspec.structs.replace(last, environments=seen, lint=lint)
    return LastSync(context.head.revision, last)


def sync(context: RequestContext, request: SyncRequest, options: WriteOptions) -> Written[Synced]:
    """Sync a repository. An older commit is refused, or not recorded if it would change nothing."""
    context.actor.require(Permission.WRITE)
    options = replace(options, managed_by=request.managed_by)
    last = last_sync(context.store, request.managed_by)
    if options.dry_run or not request.is_behind(last):
        return _sync(context, request, options)
    trial = _sync(context, request, replace(options, dry_run=True, force=True))
    if trial.outcome.changed:
        raise _older_commit(last)
    return replace(trial, outcome=msgspec.structs.replace(trial.outcome, dry_run=False))


def _sync(context: RequestContext, request: SyncRequest, options: WriteOptions) -> Written[Synced]:
    plans: list[SyncPlan] = []

    def build(snapshot: Snapshot) -> ChangeSet:
        repositories = all_repositories(context.store)
        last = repositories.records.get(request.managed_by)
        _require_environments(context.actor, request.files, last)
        if request.is_behind(last) and not options.dry_run:
            raise _older_commit(last)
        plan = plan_sync(
            snapshot,
            repositories,
            request.managed_by,
            request.files,
            adopt=request.adopt,
            force=options.force,
            may_reveal=partial(context.actor.may_everywhere, Permission.REVEAL),
        )
        for module in plan.newly_synced:
            context.actor.require(Permission.PUBLISH, module=module)
        plans.append(plan)
        return plan.changes

    def view(write: PendingWrite) -> Synced:
        is_behind = request.is_behind(write.catalogue.repositories().records.get(request.managed_by))
        synced = synced_view(write, plans[-1], is_behind)
        if options.dry_run and write.changes.sync:
            return msgspec.structs.replace(synced, lints=new_lints(write, write.changes.sync.record))
        return synced

    try:
        written = apply(context, build, options, WriteTarget(lambda snapshot: snapshot.revision, view))
    except RefusalError as refusal:
        refusal.detail = f"{refusal.set}: {refusal.detail}" if refusal.set else refusal.detail
        raise
    return without_uncompared(written)


def _require_environments(actor: Actor, files: RepositoryFiles, last: SyncRecord | None) -> None:
    """Require the right to write what the last sync kept, so that nobody can pose as the repository.

    An environment that is only named, to be inherited from, may be another team's.
    """
    for name, kept in last.environments.items() if last else ():
        if not actor.may_write_for(name, kept.get(USES, ())):
            raise forbidden(Permission.WRITE)
    filled = {environment for environment, _ in files.sets}
    for name, settings in files.environments.items():
        if name in filled or any(settings.values()):
            actor.require(Permission.WRITE, name)


def _older_commit(last: SyncRecord | None) -> RefusalError:
    assert last and last.commit, "only a sync of a commit can be undone by an older one"
    detail = (
        f"The last sync was of commit {last.commit[:_SHORT]}, and this one doesn't follow it. "
        "Sync from the newest commit. If going back is meant, or history was rewritten, allow an older one."
    )
    return RefusalError(Code.OLDER_COMMIT, detail)
