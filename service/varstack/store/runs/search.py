"""Finding runs: by id, by an auditor's filters, and the last of each pair."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, ColumnElement, ScalarSelect, Text, bindparam, cast, literal, select, tuple_

from varstack.model.runs.run import SILENT_AFTER, Outcome, Run, RunFilters, RunStatus
from varstack.store.database.connections import Database, in_batches
from varstack.store.database.times import to_micros
from varstack.store.runs.rows import run_of
from varstack.store.state.tables import run_pairs, runs

Pair = tuple[str, str]
_BY_ID = select(runs).where(runs.c.id == bindparam("id"))


class LastOutcome(NamedTuple):
    """The little of a run that tells whether its pair needs an apply. `at` is in microseconds."""

    run: str
    outcome: str
    at: int
    revision: int | None
    version: str | None
    code: str | None
    fingerprint: str | None
    overrides_json: str | None

    @property
    def overrides(self) -> list[str]:
        return json.loads(self.overrides_json) if self.overrides_json else []


def get_run(database: Database, run_id: str) -> Run | None:
    row = database.first(_BY_ID, {"id": run_id})
    return run_of(row) if row else None


def find_runs(
    database: Database,
    filters: RunFilters,
    environments: Collection[str] | None,
    now: datetime,
    before: tuple[int, str],
    limit: int,
) -> list[Run]:
    """Newest first, in `environments` or in all. `before` is a run's start and its id."""
    equal = {name: getattr(filters, name) for name in ("environment", "module", "command", "actor")}
    query = select(runs).where(*(runs.c[name] == str(value) for name, value in equal.items() if value))
    if environments is not None:
        query = query.where(runs.c.environment.in_(_inline(environments)))
    if filters.status:
        query = query.where(*_has_status(filters.status, now))
    if filters.since:
        query = query.where(runs.c.started_at >= to_micros(filters.since))
    end = min(before, (to_micros(filters.until), "")) if filters.until else before
    query = query.where(tuple_(runs.c.started_at, runs.c.id) < tuple_(*map(literal, end)))
    rows = database.rows(query.order_by(runs.c.started_at.desc(), runs.c.id.desc()).limit(limit))
    return [run_of(row) for row in rows]


def environments_with_runs(database: Database) -> list[str]:
    return [row.environment for row in database.rows(select(run_pairs.c.environment).distinct())]


def last_applies(
    database: Database,
    environment: str | None,
    module: str | None,
    at: datetime | None = None,
    after: Pair = ("", ""),
    limit: int = 1,
) -> list[Run]:
    """Each pair's last whole, successful apply by that time, in order of pairs. A destroy cancels it."""
    pairs, last = run_pairs.c, _last_id("applied_at", at)
    query = select(runs).select_from(run_pairs).join(runs, runs.c.id == last)
    query = query.where(
        runs.c.outcome == Outcome.APPLIED.value,
        tuple_(pairs.environment, pairs.module) > tuple_(*map(literal, after)),
        *([pairs.environment == environment] if environment else []),
        *([pairs.module == module] if module else []),
    )
    return [run_of(row) for row in database.rows(query.order_by(*pairs).limit(limit))]


def last_run_with_outcome(database: Database, pair: Pair, other_than: str) -> Run | None:
    query = select(runs).where(
        runs.c.environment == pair[0],
        runs.c.module == pair[1],
        runs.c.outcome_at.is_not(None),
        runs.c.id != other_than,
    )
    row = database.first(query.order_by(runs.c.outcome_at.desc(), runs.c.id.desc()).limit(1))
    return run_of(row) if row else None


def last_outcomes(
    database: Database, pairs: Sequence[Pair], *, applied: bool = False
) -> dict[Pair, LastOutcome]:
    """Each pair's last run with an outcome, or with `applied` its last whole, successful apply or destroy."""
    query, outcomes = _LAST_APPLIED if applied else _LAST_OUTCOME, {}
    modules = sorted({module for _, module in pairs})
    for environments in in_batches({environment for environment, _ in pairs}):
        for row in database.rows(query, {"environments": environments, "modules": modules}):
            outcomes[row[0], row[1]] = LastOutcome._make(row[2:])
    return outcomes


def _last_id(order: str, at: datetime | None = None) -> ScalarSelect[str]:
    """The id of the pair's newest run by that column, which is one step in an index."""
    own = runs.alias()
    query = select(own.c.id).where(
        own.c.environment == run_pairs.c.environment,
        own.c.module == run_pairs.c.module,
        own.c[order] <= to_micros(at) if at else own.c[order].is_not(None),
    )
    return (
        query.order_by(own.c[order].desc(), own.c.id.desc()).limit(1).correlate(run_pairs).scalar_subquery()
    )


def _inline(names: Collection[str]) -> ColumnElement[str]:
    """Written into the statement, since there may be more names than a statement has parameters."""
    kind: Column[str] = runs.c.environment
    return bindparam(None, list(names), type_=kind.type, expanding=True, literal_execute=True)


def _has_status(status: RunStatus, now: datetime) -> list[ColumnElement[bool]]:
    if status in (RunStatus.SUCCEEDED, RunStatus.FAILED):
        return [runs.c.succeeded == (status is RunStatus.SUCCEEDED)]
    is_silent = runs.c.heartbeat_at <= to_micros(now - SILENT_AFTER)
    return [runs.c.succeeded.is_(None), is_silent if status is RunStatus.UNKNOWN else ~is_silent]


_LAST_OUTCOME, _LAST_APPLIED = (
    select(
        run_pairs,
        *runs.c["id", "outcome", order, "revision", "version", "code", "fingerprint"],
        cast(runs.c.overrides, Text),
    )
    .select_from(run_pairs)
    .join(runs, runs.c.id == _last_id(order))
    .where(
        run_pairs.c.environment.in_(bindparam("environments", expanding=True)),
        # The expression keeps SQLite from trying every module in every environment.
        run_pairs.c.module.concat("").in_(bindparam("modules", expanding=True)),
    )
    for order in ("outcome_at", "applied_at")
)
