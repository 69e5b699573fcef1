"""Deleting reads that are older than the operator keeps them."""

import logging
import threading
import time
from datetime import UTC, datetime, timedelta

from varstack.store.read_log.recording import ReadLog

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 3600
# Any longer would reach back before the calendar begins.
_LONGEST_DAYS = 100_000


def expire_reads_regularly(read_log: ReadLog, days: int) -> None:
    """Now and every hour, in the background. With no `days`, reads are kept for ever."""
    if days:
        kept = timedelta(days=min(days, _LONGEST_DAYS))
        threading.Thread(target=_expire, args=(read_log, kept), name="read-log-expiry", daemon=True).start()


def _expire(read_log: ReadLog, kept: timedelta) -> None:
    while True:
        try:
            read_log.expire(datetime.now(UTC) - kept)
        except Exception:
            log.exception("old reads could not be deleted; trying again in an hour")
        time.sleep(INTERVAL_SECONDS)
