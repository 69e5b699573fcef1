"""Finding the pairs whose outputs may be out of date, because an apply has not published them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import BigInteger, bindparam, literal_column, or_, select

from varstack.model.runs.run import SILENT_AFTER, Command
from varstack.store.database.batching import Batcher
from varstack.store.database.connections import Database
from varstack.store.database.direct import DirectConnection, Parameters, Statement
from varstack.store.database.times import to_micros
from varstack.store.state.tables import publications, runs

_STALE = select(publications.c.module, runs.c.id).where(
    publications.c.environment == bindparam("environment"),
    runs.c.environment == publications.c.environment,
    runs.c.module == publications.c.module,
    runs.c.outcome_at > publications.c.as_of,
    runs.c.started_at + literal_column("0") > publications.c.as_of,
    runs.c.command != literal_column(f"'{Command.PLAN.value}'"),
    or_(
        runs.c.owed_outputs,
        runs.c.ended_at.is_(None) & (runs.c.heartbeat_at <= bindparam("silent", type_=BigInteger)),
    ),
)

# By pair, an apply that began after the last publication, and has gone silent or was to publish.
Stale = dict[tuple[str, str], str]


class StaleOutputs:
    """Runs make no revision, so this asks the database anew each time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        direct = partial(DirectConnection(database).rows, Statement(database, _STALE))
        self._fetches: Batcher[Collection[str], Stale] = Batcher(
            lambda asked: _stale(direct, set().union(*asked))
        )

    def in_environments(self, environments: Collection[str]) -> Stale:
        return _stale(partial(self._database.rows, _STALE), environments)

    def for_a_fetch(self, environments: Collection[str]) -> Stale:
        """Faster, for a few environments. The answer may cover those of other fetches too."""
        return self._fetches.submit(environments) if environments else {}


def _stale(rows: Callable[[Parameters], Iterable[Sequence[Any]]], environments: Collection[str]) -> Stale:
    silent = to_micros(datetime.now(UTC) - SILENT_AFTER)
    return {
        (environment, module): run
        for environment in environments
        for module, run in rows({"environment": environment, "silent": silent})
    }
