"""Which modules get other values now than they did: what a pipeline has to plan."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import msgspec

from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Permission
from varstack.model.environments.environment import Environment
from varstack.model.names import LATEST
from varstack.model.refusals import Code, RefusalError
from varstack.model.resolution.diffs import Differ
from varstack.model.resolution.resolver import Resolver
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word, cursor_of
from varstack.operations.resolution.waves import Compare, Use, Waves
from varstack.operations.views.base import Page
from varstack.operations.views.overview import Affected
from varstack.store.read_log.search import Fetch, last_fetches
from varstack.store.state.syncs import all_repositories


def affected(
    context: RequestContext,
    since: int | None,
    paging: Paging,
    environment: str | None = None,
    module: str | None = None,
) -> Page[Affected]:
    """With no `since`, each is compared with what its last fetch got. A costly page ends early."""
    uses = requested_uses(context, paging, environment, module)
    # A mistyped revision must not pass for "nothing to plan".
    context.snapshot_at(since)
    waves = Waves(context.snapshot, all_repositories(context.store), uses)
    comparison = Comparison(context, waves.uses, since)
    return page_of_affected(uses, waves.ordered(comparison.of), comparison.is_spent, paging)


def requested_uses(
    context: RequestContext, paging: Paging, environment: str | None, module: str | None
) -> list[Use]:
    """The used modules after the cursor that the caller may see. A name that doesn't exist is refused."""
    context.actor.require(Permission.REPORT, environment, module)
    snapshot = context.snapshot
    if module:
        snapshot.require_module_version(module, LATEST)
    users = [snapshot.require_environment(environment)] if environment else snapshot.all_environments()
    start = paging.after(tuple[Word, Word], ("", ""))
    return [
        (user, used)
        for user in users
        for used in sorted(user.settings.uses)
        if module in (None, used)
        and (user.name, used) > start
        and context.actor.may(Permission.REPORT, user.name, used)
    ]


def page_of_affected(
    uses: Sequence[Use],
    compare: Compare,
    is_spent: Callable[[], bool],
    paging: Paging,
) -> Page[Affected]:
    items: list[Affected] = []
    for index, (user, used) in enumerate(uses, start=1):
        items += compare(user, used)
        if index < len(uses) and (len(items) == paging.limit or is_spent()):
            return Page(items, cursor_of((user.name, used)))
    return Page(items, None)


class Comparison:
    """The present beside a revision, or with none beside each module's last fetch."""

    def __init__(self, context: RequestContext, uses: Iterable[Use], since: int | None) -> None:
        users = {user.name: user for user, _ in uses}
        self._context, self._since = context, since
        self._options = Options(limits=context.limits)
        self._now = Resolver(context.snapshot, self._options)
        self._past: dict[int, Resolver | None] = {}
        self._differs: dict[Resolver, Differ] = {}
        self._fetches = last_fetches(context.store.read_log.database, list(users)) if since is None else {}
        context.snapshot.preload(users.values())

    def is_spent(self) -> bool:
        effort = sum(side.effort for side in (self._now, *self._past.values()) if side)
        return effort > self._context.limits.check_steps

    def of(self, user: Environment, module: str) -> Iterator[Affected]:
        """One item if it is affected. Where it is new, `variables` are all that have a stored value."""
        then = self._fetches.get((user.name, module)) if self._since is None else Fetch(self._since, None)
        return self.against(user, module, then)

    def against(self, user: Environment, module: str, then: Fetch | None) -> Iterator[Affected]:
        """Like `of`, but compared with the given revision and version, or with nothing."""
        past = self._resolver_at(then.revision) if then else None
        earlier = past.state.environment(user.name) if past else None
        if earlier and then and then.version:
            earlier = replace(
                earlier, settings=msgspec.structs.replace(earlier.settings, uses={module: then.version})
            )
        now = self._now.inputs(user, module)
        old = past.inputs(earlier, module) if past and earlier and module in earlier.settings.uses else None
        before = past or self._now
        if before not in self._differs:
            self._differs[before] = Differ(before, self._now)
        diff = self._differs[before].between(old, now)
        if diff and (diff.changes or not (old and old.fingerprint.version == now.fingerprint.version)):
            yield Affected(user.name, module, [change.variable for change in diff.changes])

    def _resolver_at(self, revision: int) -> Resolver | None:
        """None for a revision that was lost when a backup was restored."""
        if revision not in self._past:
            try:
                self._past[revision] = Resolver(self._context.snapshot_at(revision), self._options)
            except RefusalError as refusal:
                if refusal.code is not Code.REVISION_NOT_FOUND:
                    raise
                self._past[revision] = None
        return self._past[revision]
