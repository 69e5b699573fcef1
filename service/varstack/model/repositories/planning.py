"""A sync's plan: the change that makes the service what a repository's files say."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from varstack.model.changes.change_set import ChangeSet
from varstack.model.names import with_prefix
from varstack.model.refusals import Code, RefusalError
from varstack.model.repositories.context import SyncContext
from varstack.model.repositories.environments import plan_environments
from varstack.model.repositories.files import RepositoryFiles, in_service_names
from varstack.model.repositories.modules import plan_modules
from varstack.model.repositories.records import Repositories, SyncRecord, SyncWrite
from varstack.model.repositories.sets import plan_sets
from varstack.model.repositories.unread import with_unread_pairs
from varstack.model.rules.book import RuleFiles, RulesWrite, repository_key
from varstack.model.sets.entries import StoredName
from varstack.model.state import StoredState


@dataclass(frozen=True, slots=True)
class SyncPlan:
    """The change, and what stays although the files don't have it. `newly_synced` are modules."""

    changes: ChangeSet
    secrets_kept: list[StoredName]
    environments_kept: list[str]
    settings_kept: list[str]
    pairs_kept: list[str]
    newly_synced: list[str]


def plan_sync(
    state: StoredState,
    repositories: Repositories,
    managed_by: str,
    files: RepositoryFiles,
    *,
    adopt: bool = False,
    force: bool = False,
    may_reveal: Callable[[str], bool] = lambda module: True,
) -> SyncPlan:
    """Plan a sync. Raises RefusalError if the files would replace what the repository doesn't keep.

    `may_reveal` says whether the caller may see a module's secrets, and so whether its rules may.
    """
    last = repositories.records.get(managed_by)
    if last and last.prefix != files.prefix and not (adopt and force):
        raise _prefix_changed(last.prefix, files.prefix)
    files = with_unread_pairs(files, last, state)
    sync = SyncContext(state, managed_by, in_service_names(files), last, repositories.but(managed_by), adopt)
    versions, uploads = plan_modules(sync)
    environments, sets = plan_environments(sync, versions), plan_sets(sync)
    sync.refuse_takeovers(force)
    record = SyncRecord(
        number=last.number + 1 if last else 1,
        commit=files.commit,
        prefix=files.prefix,
        modules=versions,
        environments=environments.kept,
        code=dict(sync.files.code),
        lint=sync.files.lint,
        after={place: tuple(earlier) for place, earlier in sync.files.after.items()},
    )
    taken_from = tuple(sorted({*sync.taken_modules.values(), *sync.taken_settings.values()}))
    write = SyncWrite(managed_by, record, taken_from, tuple(sync.taken_settings))
    changes = ChangeSet(
        uploads,
        environments.writes,
        sets.writes,
        judged_together=True,
        sync=write,
        rules=_plan_rules(sync, files, may_reveal),
    )
    newly_synced = [name for name, version in versions.items() if version and not (last and last.syncs(name))]
    unread = ["/".join(pair) for pair in sync.files.unread]
    return SyncPlan(
        changes, sets.secrets_kept, environments.dropped, environments.notes, unread, newly_synced
    )


def _plan_rules(
    sync: SyncContext, as_written: RepositoryFiles, may_reveal: Callable[[str], bool]
) -> dict[str, RulesWrite]:
    files, key = sync.files, repository_key(sync.managed_by)
    after = RuleFiles(
        dict(sorted(files.rules.items())),
        sync.managed_by,
        files.prefix,
        {name: tuple(sorted(given["uses"])) for name, given in files.environments.items() if given["uses"]},
        tuple(filter(may_reveal, files.modules)),
        tuple(sorted(with_prefix(files.prefix, name) for name in as_written.modules)),
    )
    before = sync.state.rules().source(key)
    # The same rules are no change, whoever sends them.
    if before and before == msgspec.structs.replace(after, trusted=before.trusted):
        return {}
    return {key: RulesWrite(before, after if files.rules else None)} if before or files.rules else {}


def _prefix_changed(old: str | None, new: str | None) -> RefusalError:
    was, now = (f'the prefix "{prefix}"' if prefix else "no prefix" for prefix in (old, new))
    detail = (
        f"The repository was synced with {was}, and now has {now}. That would rename each of its modules and "
        "sets, and leave behind their history and the secrets that were set by hand. Put it back, or sync "
        "with adopt and force if that is meant."
    )
    return RefusalError(Code.PREFIX_CHANGED, detail)
