"""Deleting reads that are older than the operator keeps them."""

from datetime import UTC, datetime, timedelta

from varstack.operations.context import Service
from varstack.store.jobs import Job

RETENTION = "read_log_retention"
_INTERVAL = timedelta(hours=1)
# Any longer would reach back before the calendar begins.
_LONGEST_DAYS = 100_000


def expire_reads(days: int, service: Service, _job: Job) -> datetime:
    """With no `days`, reads are kept for ever."""
    if days:
        service.store.read_log.expire(datetime.now(UTC) - timedelta(days=min(days, _LONGEST_DAYS)))
    return datetime.now(UTC) + _INTERVAL
