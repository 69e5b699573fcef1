"""Work for the background, kept in the database so that it outlives a process and is shared by replicas."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from varstack.store.database.connections import Database
from varstack.store.database.times import from_micros, to_micros
from varstack.store.state.tables import jobs

MOST_UNFINISHED_TRIES = 10
# The count is kept beside the payload's own fields.
_UNFINISHED = "unfinished_tries"


@dataclass(frozen=True, slots=True)
class Job:
    """A background job. A process runs one of a `queue` at a time. `payload` is not encrypted.

    `tries` counts every claim, and so identifies the holder. `unfinished` counts the claims since the job
    last ran to its end.
    """

    id: str
    kind: str
    queue: str
    due_at: datetime
    payload: Mapping[str, Any] = field(default_factory=dict)
    tries: int = 0
    unfinished: int = 0

    @property
    def is_last_try(self) -> bool:
        return self.unfinished >= MOST_UNFINISHED_TRIES


def add_job(connection: Connection, job: Job) -> None:
    """Add a job in the caller's transaction, so that it exists only if that commits."""
    connection.execute(insert(jobs), _row(job))


def ensure_job(database: Database, job: Job) -> None:
    """Add it, unless one with its id is there."""
    if not database.first(select(jobs.c.id).where(jobs.c.id == job.id)):
        with database.transaction() as connection:
            connection.execute(database.upsert(jobs).on_conflict_do_nothing(), _row(job))


def drop_queue(connection: Connection, queue: str) -> None:
    connection.execute(delete(jobs).where(jobs.c.queue == queue))


def first_jobs(database: Database, queue: str, limit: int) -> list[Job]:
    """A queue's jobs, running or not, in the order in which they are due."""
    rows = database.rows(select(jobs).where(jobs.c.queue == queue).order_by(jobs.c.due_at).limit(limit))
    return [
        Job(
            row.id,
            row.kind,
            queue,
            from_micros(row.due_at),
            row.payload,
            row.tries,
            row.payload.get(_UNFINISHED, 0),
        )
        for row in rows
    ]


def due_queues(database: Database, now: datetime, kinds: Collection[str]) -> list[str]:
    query = select(jobs.c.queue).where(jobs.c.due_at <= to_micros(now), jobs.c.kind.in_(kinds))
    return [
        row.queue for row in database.rows(query.group_by(jobs.c.queue).order_by(func.min(jobs.c.due_at)))
    ]


def bring_forward(database: Database, kinds: Collection[str], after: datetime, now: datetime) -> None:
    """Make the jobs of these kinds that are due later than `after` due now."""
    misdated = (jobs.c.due_at > to_micros(after), jobs.c.kind.in_(kinds))
    if database.first(select(jobs.c.id).where(*misdated).limit(1)):
        with database.transaction() as connection:
            connection.execute(update(jobs).where(*misdated).values(due_at=to_micros(now)))


def claim(database: Database, queue: str, now: datetime, lease_end: datetime) -> Job | None:
    """The queue's longest due job. If its holder dies, it is due again when the lease ends."""
    first = select(jobs).where(jobs.c.queue == queue, jobs.c.due_at <= to_micros(now)).order_by(jobs.c.due_at)
    while row := database.first(first.limit(1)):
        payload = dict(row.payload)
        unfinished = payload.pop(_UNFINISHED, 0)
        job = Job(row.id, row.kind, row.queue, from_micros(row.due_at), payload, row.tries, unfinished)
        claimed = replace(job, due_at=lease_end, tries=job.tries + 1, unfinished=unfinished + 1)
        if _replace(database, job, claimed, jobs.c.due_at == row.due_at):
            return claimed
    return None


def renew(database: Database, job: Job, lease_end: datetime) -> None:
    """Lengthen the lease. Nothing happens if it was lost to another."""
    _replace(database, job, replace(job, due_at=lease_end))


def release(database: Database, job: Job, again_at: datetime | None) -> None:
    """End the job, or have it run again. Nothing happens if its lease was lost to another."""
    _replace(database, job, replace(job, due_at=again_at, unfinished=0) if again_at else None)


def _replace(database: Database, job: Job, successor: Job | None, *conditions: ColumnElement[bool]) -> bool:
    statement = update(jobs).values(_row(successor)) if successor else delete(jobs)
    statement = statement.where(jobs.c.id == job.id, jobs.c.tries == job.tries, *conditions)
    with database.transaction() as connection:
        return connection.execute(statement).rowcount == 1


def _row(job: Job) -> dict[str, Any]:
    return {
        "id": job.id,
        "kind": job.kind,
        "queue": job.queue,
        "due_at": to_micros(job.due_at),
        "tries": job.tries,
        "payload": {**job.payload, _UNFINISHED: job.unfinished} if job.unfinished else job.payload,
    }
