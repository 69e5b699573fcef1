"""Running the jobs that are due. Every worker of every replica has a runner, and each job goes to one."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from varstack.operations.context import Service
from varstack.operations.jobs.expiry import current_head
from varstack.scheduler import Scheduler, Task, blocking, mark_committed
from varstack.store.database.connections import UnavailableError
from varstack.store.jobs import (
    MOST_UNFINISHED_TRIES,
    Job,
    bring_forward,
    claim,
    due_queues,
    ensure_job,
    release,
    renew,
)

log = logging.getLogger(__name__)

# Gives when to run the job again, or None if it is done. After a kill or a failure it runs again, up to
# its last try.
JobHandler = Callable[[Service, Job], datetime | None]
TICK_SECONDS = 1.0
LEASE = timedelta(seconds=30)
_RENEWALS_PER_LEASE = 3
# Only a scheduled job waits longer than this, unless a wrong clock dated it.
_LONGEST_WAIT = timedelta(hours=2)
_TICKS_PER_ENSURING = 60
_TICKS_PER_TIDYING = 5


class Runner:
    """Runs due jobs. Each queue that has work gets a thread, so a slow job delays only its own queue.

    `recurring` are the kinds of which there is always one job. `scheduled` may be due far ahead.
    """

    def __init__(
        self,
        service: Service,
        handlers: Mapping[str, JobHandler],
        recurring: Sequence[str] = (),
        scheduled: Sequence[str] = (),
    ) -> None:
        self._service = service
        self._database = service.store.database
        self._handlers = handlers
        self._recurring = recurring
        self._prompt = handlers.keys() - set(scheduled)
        self._threads: dict[str, threading.Thread] = {}
        self._ticks = 0
        self._scheduler = Scheduler(1)

    def start(self, scheduler: Scheduler) -> None:
        """Start in the background. Long jobs give way to this scheduler's requests."""
        self._scheduler = scheduler
        threading.Thread(target=self._run, name="jobs", daemon=True).start()

    def tick(self) -> list[threading.Thread]:
        """End what is overdue, and start on what is due. Gives the threads that are at work."""
        # This raises once a newer release has migrated the tables, and the jobs are then its own.
        self._service.store.head()
        with _surviving():
            current_head(self._service)
        now = datetime.now(UTC)
        # Now and then again, since a restore replaces the jobs.
        for kind in self._recurring if self._ticks % _TICKS_PER_ENSURING == 0 else ():
            ensure_job(self._database, Job(kind, kind, kind, now))
        if self._ticks % _TICKS_PER_TIDYING == 0:
            bring_forward(self._database, self._prompt, now + _LONGEST_WAIT, now)
            self._service.store.drop_idle_connections()
        self._ticks += 1
        self._threads = {queue: thread for queue, thread in self._threads.items() if thread.is_alive()}
        for queue in due_queues(self._database, now, self._handlers):
            if queue not in self._threads:
                self._threads[queue] = threading.Thread(
                    target=self._work, args=(queue,), name="job", daemon=True
                )
                self._threads[queue].start()
        return list(self._threads.values())

    def _run(self) -> None:
        while True:
            with _surviving():
                self.tick()
            time.sleep(TICK_SECONDS)

    def _work(self, queue: str) -> None:
        with _surviving():
            while job := claim(self._database, queue, now := datetime.now(UTC), now + LEASE):
                release(self._database, job, self._try(job))
                self._service.store.head()

    def _try(self, job: Job) -> datetime | None:
        if job.unfinished > MOST_UNFINISHED_TRIES:
            log.error("a job was given up after %d tries: %s %s", MOST_UNFINISHED_TRIES, job.kind, job.id)
            return None
        with self._renewing(job), Task(self._scheduler), blocking():
            mark_committed()
            return self._handlers[job.kind](self._service, job)

    @contextmanager
    def _renewing(self, job: Job) -> Iterator[None]:
        """Keep the job's lease for as long as the block runs."""
        finished = threading.Event()

        def keep_lease() -> None:
            while not finished.wait(LEASE.total_seconds() / _RENEWALS_PER_LEASE):
                with _surviving():
                    renew(self._database, job, datetime.now(UTC) + LEASE)

        renewer = threading.Thread(target=keep_lease, name="lease", daemon=True)
        renewer.start()
        try:
            yield
        finally:
            finished.set()
            renewer.join()


@contextmanager
def _surviving() -> Iterator[None]:
    try:
        yield
    except UnavailableError:
        # It has been logged, and the job is tried again.
        pass
    except Exception as failure:  # noqa: BLE001
        # An exception's message may quote a value.
        log.error(
            "a job failed: %s\n%s",
            type(failure).__name__,
            "".join(traceback.format_tb(failure.__traceback__)),
        )
