"""Listing runs, and what was applied."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from varstack.model.access.grants import Permission
from varstack.model.names import LATEST
from varstack.model.refusals import Code, RefusalError
from varstack.model.runs.run import Run, RunFilters
from varstack.operations.context import RequestContext
from varstack.operations.paging import MAX_LIMIT, Number, Paging, Word
from varstack.operations.views.base import Page
from varstack.operations.views.runs import RunView, run_view
from varstack.scheduler import pause
from varstack.store.database.times import to_micros
from varstack.store.runs.inputs import read_inputs
from varstack.store.runs.search import environments_with_runs, find_runs, get_run, last_applies
from varstack.store.state.history import environments_ever
from varstack.store.state.tables import FOREVER

K = TypeVar("K")


def require_run(context: RequestContext, run_id: str, permission: Permission) -> Run:
    """The run. One that the caller may not see is not found, so that its existence stays hidden."""
    context.actor.require(permission)
    run = get_run(context.store.database, run_id)
    if not (run and _may_see(context, run)):
        detail = f"There is no run {run_id}. The record of a plan is kept only as long as that of a read."
        raise RefusalError(Code.RUN_NOT_FOUND, detail)
    context.actor.require(permission, run.environment, run.module)
    return run


def list_runs(context: RequestContext, filters: RunFilters, paging: Paging) -> Page[RunView]:
    """Newest first."""
    actor, database, environments = context.actor, context.store.database, None
    actor.require(Permission.REPORT, filters.environment, filters.module)
    if not (filters.environment or actor.may_everywhere(Permission.REPORT)):
        environments = [
            name for name in environments_with_runs(database) if actor.may(Permission.REPORT, name)
        ]
    fetch = partial(find_runs, database, filters, environments, datetime.now(UTC))
    start = paging.after(tuple[Number, Word], (FOREVER, ""))
    return _page(context, fetch, lambda run: (to_micros(run.started_at), run.id), start, paging)


def list_applied(
    context: RequestContext, environment: str | None, module: str | None, at: datetime | None, paging: Paging
) -> Page[RunView]:
    """Each pair's last whole, successful apply, now or at a time. The environment may have been deleted."""
    context.actor.require(Permission.REPORT, environment, module)
    start = paging.after(tuple[Word, Word], ("", ""))
    fetch = partial(last_applies, context.store.database, environment, module, at)
    page = _page(context, fetch, lambda run: (run.environment, run.module), start, paging)
    # A mistyped name must not pass for "nothing was applied".
    if not page.items and environment and environment not in environments_ever(context.store):
        context.snapshot.require_environment(environment)
    if not page.items and module:
        context.snapshot.require_module_version(module, LATEST)
    return page


def _page(
    context: RequestContext,
    fetch: Callable[[K, int], list[Run]],
    key: Callable[[Run], K],
    start: K,
    paging: Paging,
) -> Page[RunView]:
    """A page of the runs that the caller may see. `fetch` gives up to so many runs after a key."""
    visible: list[Run] = []
    size = paging.needed
    while len(visible) < paging.needed:
        batch = fetch(start, size)
        visible += [run for run in batch if _may_see(context, run)]
        if len(batch) < size:
            break
        pause()
        start, size = key(batch[-1]), MAX_LIMIT
    input_values, now = read_inputs(context.store, visible[: paging.limit]), datetime.now(UTC)
    return paging.page(visible, key, lambda run: run_view(run, input_values.get(run.id, {}), now))


def _may_see(context: RequestContext, run: Run) -> bool:
    return context.actor.may(Permission.REPORT, run.environment, run.module)
