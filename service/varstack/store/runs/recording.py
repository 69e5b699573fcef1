"""Writing the record of runs."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import bindparam, delete, exists, insert, or_, select, update

from varstack.model.runs.run import Command, Outcome, Run, outcome_of
from varstack.store.database.connections import Database
from varstack.store.database.times import to_micros
from varstack.store.jobs import Job, add_job
from varstack.store.runs.inputs import input_rows
from varstack.store.runs.rows import row_of
from varstack.store.state.tables import run_inputs, run_pairs, runs
from varstack.store.store import Store

ROWS_PER_EXPIRY = 500
_UPDATE_UNFINISHED = update(runs).where(runs.c.id == bindparam("run_id"), runs.c.ended_at.is_(None))
_END_COLUMNS = (
    "ended_at",
    "exit_status",
    "has_changes",
    "owed_outputs",
    "succeeded",
    "outcome",
    "outcome_at",
    "applied_at",
)


def add_run(store: Store, run: Run, input_values: Mapping[str, str]) -> None:
    database, inputs = store.database, input_rows(store, run, input_values)
    pair = {"environment": run.environment, "module": run.module}
    with database.transaction() as connection:
        connection.execute(insert(runs), row_of(run, outcome_of(run)))
        connection.execute(database.upsert(run_pairs).on_conflict_do_nothing(), pair)
        if inputs:
            connection.execute(insert(run_inputs), inputs)


def save_heartbeat(database: Database, run: Run) -> bool:
    """Note that the run goes on. False if it has ended."""
    columns = {"run_id": run.id, "heartbeat_at": to_micros(run.heartbeat_at)}
    with database.transaction() as connection:
        return connection.execute(_UPDATE_UNFINISHED, columns).rowcount == 1


def save_end(database: Database, run: Run, outcome: Outcome | None, announcement: Job | None) -> bool:
    """Save how the run ended, with the job that announces it. False if it had ended already."""
    row = row_of(run, outcome)
    columns = {"run_id": run.id, **{name: row[name] for name in _END_COLUMNS}}
    with database.transaction() as connection:
        is_first = connection.execute(_UPDATE_UNFINISHED, columns).rowcount == 1
        if is_first and announcement:
            add_job(connection, announcement)
    return is_first


def expire_plans(database: Database, before: datetime) -> None:
    """Delete older plans, a few at a time. One stays while it is why its pair needs no apply."""
    later = runs.alias()
    is_superseded = exists().where(
        later.c.environment == runs.c.environment,
        later.c.module == runs.c.module,
        later.c.outcome_at > runs.c.outcome_at,
    )
    oldest = select(runs.c.id).where(
        runs.c.command == Command.PLAN.value,
        runs.c.started_at < to_micros(before),
        or_(runs.c.outcome.is_(None), is_superseded),
    )
    while ids := [row.id for row in database.rows(oldest.limit(ROWS_PER_EXPIRY))]:
        with database.transaction() as connection:
            connection.execute(delete(run_inputs).where(run_inputs.c.run.in_(ids)))
            connection.execute(delete(runs).where(runs.c.id.in_(ids)))
