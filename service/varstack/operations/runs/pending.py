"""What is pending: which pairs need an apply, why, and which of their variables have changed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import msgspec

from varstack.model.dependencies import DependencyKey, InputReader
from varstack.model.environments.environment import Environment
from varstack.model.outputs.graph import has_readers
from varstack.model.runs.run import Outcome, PendingReason, RunValues, fingerprint_digest
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, cursor_of
from varstack.operations.resolution.affected import Comparison, page_of_affected, requested_uses
from varstack.operations.resolution.outputs import stale_errors
from varstack.operations.resolution.waves import Waves
from varstack.operations.views.base import Page
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.overview import Affected, Applied, Status
from varstack.scheduler import pause
from varstack.store.database.times import from_micros
from varstack.store.read_log.search import Fetch
from varstack.store.runs.search import LastOutcome, Pair, last_outcomes
from varstack.store.state.cache_view import Namespace
from varstack.store.state.syncs import all_repositories

# The names of the variables that differ. Empty if only the version does, and None if nothing does.
Change = list[str] | None
_CHANGE_BYTES = 1000
_IN_STEP = (Outcome.APPLIED, Outcome.NO_CHANGES)


class _CachedChange(NamedTuple):
    """The change from a run's revision and version, as it was at `revision`."""

    since: tuple[int | None, str | None]
    change: Change
    revision: int
    keys: Sequence[DependencyKey]


_CHANGES_BY_MODULE = Namespace[dict[str, _CachedChange]]()


class ValueChanges:
    """Compares pairs' present values with those of runs. A result is cached until a write could alter it."""

    def __init__(self, context: RequestContext) -> None:
        self._snapshot = context.snapshot
        self._reader = InputReader(context.snapshot)
        self._comparison = Comparison(context, (), 0)
        self._cached: dict[str, dict[str, _CachedChange]] = {}
        self._unloaded: list[Environment] = []

    def is_spent(self) -> bool:
        return self._comparison.is_spent()

    def expect(self, environments: Iterable[Environment]) -> None:
        """Name the environments that will be asked about, so that the first cache miss loads them all."""
        self._unloaded += environments

    def since(self, environment: Environment, module: str, run: RunValues | LastOutcome | None) -> Change:
        """With no run, or one whose revision is not known, every variable with a stored value has changed."""
        by_module, since = self._cached_in(environment), (run.revision, run.version) if run else (None, None)
        cached = by_module.get(module)
        if cached and cached.since == since and self._snapshot.cache.unchanged(cached.keys, cached.revision):
            return cached.change
        self._snapshot.preload(self._unloaded)
        self._unloaded = []
        change, keys = self._compare(environment, module, run), self._reader.keys(environment, module)
        by_module[module] = _CachedChange(since, change, self._snapshot.revision, keys)
        return change

    def _compare(self, environment: Environment, module: str, run: RunValues | LastOutcome | None) -> Change:
        pause()
        if run and run.fingerprint:
            version = self._snapshot.require_module_version(module, environment.version_of(module))
            if run.fingerprint == fingerprint_digest(self._reader.read(environment, version)):
                return None
        then = Fetch(run.revision, run.version) if run and run.version and run.revision is not None else None
        return next((item.variables for item in self._comparison.against(environment, module, then)), None)

    def _cached_in(self, environment: Environment) -> dict[str, _CachedChange]:
        cache, name = self._snapshot.cache, environment.name
        if (by_module := self._cached.get(name)) is None:
            weight = _CHANGE_BYTES * len(environment.settings.uses)
            by_module = cache.last(_CHANGES_BY_MODULE, name) or {}
            self._cached[name] = cache.put(_CHANGES_BY_MODULE, name, by_module, weight)
        return by_module


class Pending(NamedTuple):
    """Why a pair needs an apply, if it does, and the variables that an apply would change."""

    reason: PendingReason | None
    variables: list[str]


class PendingCheck:
    """Tells, for one request, what is pending in these pairs."""

    def __init__(self, context: RequestContext, pairs: Sequence[Pair]) -> None:
        database = context.store.database
        self.changes = ValueChanges(context)
        self._snapshot = context.snapshot
        self._stale = cache(lambda environment: context.store.stale_outputs.in_environments([environment]))
        self._last = last_outcomes(database, pairs)
        others = [
            pair for pair in pairs if (last := self._last.get(pair)) and last.outcome != Outcome.APPLIED
        ]
        self._applied = last_outcomes(database, others, applied=True)
        self._code = all_repositories(context.store).code() if self._last else {}

    def has_runs(self, pair: Pair) -> bool:
        return pair in self._last

    def applied(self, pair: Pair) -> LastOutcome | None:
        """The last whole, successful apply, unless a destroy followed it."""
        last = self._applied.get(pair) or self._last.get(pair)
        return last if last and last.outcome == Outcome.APPLIED else None

    def of(self, environment: Environment, module: str) -> Pending:
        last = self._last.get(pair := (environment.name, module))
        baseline = last if last and last.outcome in _IN_STEP else self.applied(pair)
        change = self.changes.since(environment, module, baseline)
        overrides = baseline.overrides if baseline else []
        variables = sorted({*(change or ()), *overrides}) if overrides else change or []
        reason = self._reason(last, module, change)
        return Pending(reason or (PendingReason.OUTPUTS if self._owes_outputs(pair) else None), variables)

    def _owes_outputs(self, pair: Pair) -> bool:
        """Whether other modules wait for its outputs. A plan with no changes publishes none."""
        if pair[1] not in self._snapshot.expression_reads().modules:
            return False
        is_published = self._snapshot.outputs(*pair) and pair not in self._stale(pair[0])
        return not is_published and has_readers(self._snapshot, *pair)

    def _reason(self, last: LastOutcome | None, module: str, change: Change) -> PendingReason | None:
        if last is None:
            return PendingReason.NEVER_APPLIED
        if last.outcome not in _IN_STEP:
            return PendingReason(last.outcome)
        if last.revision is None:
            return PendingReason.PLAN_NOT_RECORDED
        if last.overrides:
            return PendingReason.OVERRIDDEN
        if change is not None:
            return PendingReason.VALUES if change else PendingReason.VERSION
        return None if self._code.get(module) in (None, last.code) else PendingReason.CODE


def affected_since_apply(
    context: RequestContext, paging: Paging, environment: str | None = None, module: str | None = None
) -> Page[Affected]:
    """The pairs that need an apply. A costly page ends early."""
    uses = requested_uses(context, paging, environment, module)
    waves = Waves(context.snapshot, all_repositories(context.store), uses)
    check = PendingCheck(context, [(user.name, used) for user, used in waves.uses])
    check.changes.expect({user.name: user for user, _ in waves.uses}.values())

    def compare(user: Environment, used: str) -> Iterator[Affected]:
        reason, variables = check.of(user, used)
        if reason:
            yield Affected(user.name, used, variables, reason)

    return page_of_affected(
        uses, waves.ordered(compare, PendingReason.UPSTREAM), check.changes.is_spent, paging
    )


def with_applies(context: RequestContext, page: Page[Status]) -> Page[Status]:
    """The page with what was applied and what is pending. If that is costly, it ends early."""
    pairs = [(status.environment, status.module) for status in page.items]
    check, items = PendingCheck(context, pairs), []
    environments = context.snapshot.environments({pair[0] for pair in pairs if check.has_runs(pair)})
    check.changes.expect(environments.values())
    for status, pair in zip(_with_stale_outputs(context, page.items), pairs, strict=True):
        pending = Pending(PendingReason.NEVER_APPLIED, [])
        if check.has_runs(pair):
            pending = check.of(environments[status.environment], status.module)
        last = check.applied(pair)
        applied = Applied(last.run, last.revision, from_micros(last.at)) if last else None
        items.append(
            msgspec.structs.replace(status, applied=applied, pending=pending.variables, reason=pending.reason)
        )
        if check.has_runs(pair) and check.changes.is_spent() and len(items) < len(pairs):
            return Page(items, cursor_of(pair))
    return Page(items, page.next)


def _with_stale_outputs(context: RequestContext, statuses: Sequence[Status]) -> Iterator[Status]:
    owners = {owner for status in statuses for owner in (status.producers or {}).values()}
    stale = context.store.stale_outputs.in_environments(owners)
    for status in statuses:
        producers = status.producers.items() if status.producers and stale else ()
        published = {module: owner for module, owner in producers if module not in (status.waiting_for or ())}
        if errors := diagnostic_views(stale_errors(stale, published)):
            yield msgspec.structs.replace(status, valid=False, diagnostics=[*status.diagnostics, *errors])
        else:
            yield status
