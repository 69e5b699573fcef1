"""Finding the pairs whose outputs may be out of date, because an apply has not published them."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import BigInteger, bindparam, literal_column, or_, select

from varstack.model.runs.run import SILENT_AFTER, Command
from varstack.store.database.connections import Database
from varstack.store.database.times import to_micros
from varstack.store.state.tables import publications, runs

_STALE = select(publications.c.module, runs.c.id).where(
    publications.c.environment == bindparam("environment"),
    runs.c.environment == publications.c.environment,
    runs.c.module == publications.c.module,
    runs.c.outcome_at > publications.c.as_of,
    runs.c.started_at + literal_column("0") > publications.c.as_of,
    runs.c.command != literal_column(f"'{Command.PLAN.value}'"),
    or_(runs.c.ended_at.is_not(None), runs.c.heartbeat_at <= bindparam("silent", type_=BigInteger)),
)


def stale_outputs(
    database: Database, environments: Collection[str], now: datetime
) -> dict[tuple[str, str], str]:
    """By pair, an apply that began after the last publication, and has ended or gone silent without one."""
    silent = to_micros(now - SILENT_AFTER)
    return {
        (environment, module): run
        for environment in environments
        for module, run in database.rows(_STALE, {"environment": environment, "silent": silent})
    }
