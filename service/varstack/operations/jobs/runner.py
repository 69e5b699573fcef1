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
from varstack.store.database.connections import UnavailableError
from varstack.store.jobs import Job, claim, due_queues, ensure_job, release
from varstack.turns import Turn, Turns, aside, refuse_no_more

log = logging.getLogger(__name__)

# Gives when to run the job again, or None if it is done. After a kill or a failure it runs again.
Handler = Callable[[Service, Job], datetime | None]
TICK_SECONDS = 1.0
LEASE = timedelta(seconds=30)
_TICKS_PER_ENSURING = 60
_TICKS_PER_DROPPING = 5


class Runner:
    """Each queue that has work gets a thread, so a slow job delays only its own queue.

    `recurring` are the kinds of which there is always one job.
    """

    def __init__(
        self, service: Service, handlers: Mapping[str, Handler], recurring: Sequence[str] = ()
    ) -> None:
        self._service = service
        self._database = service.store.database
        self._handlers = handlers
        self._recurring = recurring
        self._threads: dict[str, threading.Thread] = {}
        self._ticks = 0
        self._turns = Turns(1)

    def start(self, turns: Turns) -> None:
        """Long jobs stand back for the requests that have these turns."""
        self._turns = turns
        threading.Thread(target=self._run, name="jobs", daemon=True).start()

    def tick(self) -> list[threading.Thread]:
        """End what is overdue, and start on what is due. Gives the threads that are at work."""
        current_head(self._service)
        now = datetime.now(UTC)
        # Now and then again, since a restore replaces the jobs.
        for kind in self._recurring if self._ticks % _TICKS_PER_ENSURING == 0 else ():
            ensure_job(self._database, Job(kind, kind, kind, now))
        self._ticks += 1
        if self._ticks % _TICKS_PER_DROPPING == 0:
            self._service.store.drop_idle_connections()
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
                with Turn(self._turns), aside():
                    refuse_no_more()
                    release(self._database, job, self._handlers[job.kind](self._service, job))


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
