"""Ending entries and environments whose time has come, and deleting old rows of the read log."""

import threading
import time
from datetime import UTC, datetime, timedelta

from varstack.operations.changes.outbox import announce_expiry
from varstack.operations.context import Service, operator_context
from varstack.scheduler import blocking
from varstack.store.database.times import from_micros
from varstack.store.jobs import Job
from varstack.store.runs.recording import expire_plans
from varstack.store.state.expiring import end_overdue
from varstack.store.state.transaction import locked
from varstack.store.store import Head

ACTOR = "expiry"
# The head lock settles it between processes. This spares one process's threads the same work.
_ENDING = threading.Lock()


def current_head(service: Service) -> Head:
    """The head, with nothing in it that was past its time when the call began. It makes one revision at most.

    An end was agreed to when it was set, so this is no write through `apply`: nothing checks or refuses it.
    """
    head, now = service.store.head(), time.time_ns() // 1000
    if not _is_overdue(head, now):
        return head
    with blocking(), _ENDING:
        context = operator_context(service, ACTOR)
        if _is_overdue(context.head, now):
            with locked(service.store, context.author) as transaction:
                if events := end_overdue(transaction, from_micros(now)):
                    announce_expiry(transaction, events)
                    transaction.commit(events)
                else:
                    # Another replica has just done it, or an older release removed the row and left its time.
                    transaction.correct_next_expiry()
    return service.store.head()


def _is_overdue(head: Head, now: int) -> bool:
    return head.next_expiry is not None and head.next_expiry <= now


RETENTION = "read_log_retention"
_INTERVAL = timedelta(hours=1)
# Any longer would reach back before the calendar begins.
_LONGEST_DAYS = 100_000


def expire_reads(days: int, service: Service, _job: Job) -> datetime:
    """Delete the reads and the records of plans that are older than `days`. With 0, all are kept."""
    if days:
        cutoff = datetime.now(UTC) - timedelta(days=min(days, _LONGEST_DAYS))
        service.store.read_log.expire(cutoff)
        expire_plans(service.store.database, cutoff)
    return datetime.now(UTC) + _INTERVAL
