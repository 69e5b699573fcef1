"""Sharing one process between requests, so that none waits for a slow neighbour.

A request begins as quick, and a few quick ones are worked on at once. One that has used more processor time
than a fetch does becomes long: it leaves their number, and runs when it is first in the line of long ones.
One that waits for something outside holds no turn at all. Python can't interrupt a thread, so work that may
be long calls `pause` every millisecond or so.
"""

import itertools
import threading
import time
from bisect import bisect
from collections import Counter, deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The processor time at which a request enters each class of long ones. A lower class goes first.
CLASS_SECONDS = (0.01, 0.04, 0.16, 0.64)
MOST_LONG = 128
# Only these can hold much memory. They run in order of arrival.
MOST_LONGEST = 8
# A long request runs for a slice, and then stands back for at most another while there are quick ones.
SLICE_SECONDS = 0.005
_NAP_SECONDS = 0.0002
# One slice in so many goes to the oldest, so that shorter requests can't starve it.
_SLICES_PER_OLDEST = 2


class BusyError(Exception):
    """The process has too much of such work. The request has changed nothing, and may be sent again."""


class Scheduler:
    """Decides which of a process's requests may run.

    `count` quick requests have a turn at once, and others wait in order of arrival.
    """

    def __init__(self, count: int) -> None:
        self._count = self._free = count
        self._lock = threading.Lock()
        self._quick: deque[Task] = deque()
        self._line: list[Task] = []
        self._line_is_held = False
        self._slices = itertools.count()
        self._places: Counter[Hashable] = Counter()

    @property
    def has_quick_work(self) -> bool:
        return self._free < self._count

    def take(self, task: "Task") -> None:
        with self._lock:
            if task.rank and not self._line_is_held:
                self._line_is_held = True
                return
            if not task.rank and self._free:
                self._free -= 1
                return
            (self._line if task.rank else self._quick).append(task)
        task.called.acquire()

    def give_back(self, task: "Task") -> None:
        with self._lock:
            if task.rank:
                self._call_long()
            elif self._quick:
                self._quick.popleft().called.release()
            else:
                self._free += 1

    def pass_on(self, task: "Task") -> None:
        """Let whichever long request is first go on, which may be this one."""
        with self._lock:
            self._line.append(task)
            self._call_long()
        task.called.acquire()

    def take_place(self, kind: Hashable, most: int | None) -> None:
        with self._lock:
            if most is not None and self._places[kind] >= most:
                raise BusyError
            self._places[kind] += 1

    def leave_place(self, kind: Hashable) -> None:
        with self._lock:
            self._places -= Counter([kind])

    def _call_long(self) -> None:
        if not self._line:
            self._line_is_held = False
            return
        by_age = next(self._slices) % _SLICES_PER_OLDEST == 0
        first = min(self._line, key=lambda task: (0 if by_age else task.rank, task.arrived))
        self._line.remove(first)
        first.called.release()


class Task:
    """One request or job, as the scheduler sees it. Its `rank` is its class, or 0 while it is quick."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.rank = 0
        self.arrived = time.monotonic()
        self.called = threading.Lock()
        self.called.acquire()
        self.refusable = True
        self.is_blocking = False
        self._scheduler = scheduler
        self._began = time.thread_time()
        self._slice_ends = self.arrived + SLICE_SECONDS
        self._places: list[str] = []

    def __enter__(self) -> None:
        self._scheduler.take(self)
        self._token = _current.set(self)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        self._scheduler.give_back(self)
        for kind in self._places:
            self._scheduler.leave_place(kind)

    def pause(self) -> None:
        if time.monotonic() < self._slice_ends:
            return
        rank = bisect(CLASS_SECONDS, time.thread_time() - self._began)
        if rank and not self.is_blocking:
            self._line_up(rank)
        if rank:
            self._stand_back()
        self._slice_ends = time.monotonic() + SLICE_SECONDS

    @contextmanager
    def blocking(self, kind: Hashable, most: int | None) -> Iterator[None]:
        self._scheduler.take_place(kind, most if self.refusable else None)
        self._scheduler.give_back(self)
        self.is_blocking = True
        try:
            yield
        finally:
            self.is_blocking = False
            self._scheduler.leave_place(kind)
            self._scheduler.take(self)

    def _line_up(self, rank: int) -> None:
        for kind, least, most in (("long", 1, MOST_LONG), ("longest", len(CLASS_SECONDS), MOST_LONGEST)):
            if rank >= least and kind not in self._places:
                self._scheduler.take_place(kind, most if self.refusable else None)
                self._places.append(kind)
        if self.rank:
            self.rank = rank
            self._scheduler.pass_on(self)
        else:
            self._scheduler.give_back(self)
            self.rank = rank
            self._scheduler.take(self)

    def _stand_back(self) -> None:
        """Let quick requests run. It sleeps even if none is known of, so that one can be accepted.

        A thread that lets go of the interpreter's lock for a moment, as each regular expression and each row
        of SQLite does, takes it back before a waiting one wakes. That one would never be served.
        """
        until = time.monotonic() + SLICE_SECONDS
        time.sleep(_NAP_SECONDS)
        while self._scheduler.has_quick_work and time.monotonic() < until:
            time.sleep(5 * _NAP_SECONDS)


_current: ContextVar[Task | None] = ContextVar("task", default=None)


def pause() -> None:
    """Let others go first, if it is time. Raises BusyError. Hold no lock here, unless inside `blocking`."""
    if task := _current.get():
        task.pause()


def mark_committed() -> None:
    """Note that the request may have changed something, or has begun its answer, so it can't be refused."""
    if task := _current.get():
        task.refusable = False


def is_blocking() -> bool:
    task = _current.get()
    return task is not None and task.is_blocking


@contextmanager
def blocking(kind: Hashable = None, most: int | None = None) -> Iterator[None]:
    """Wrap code that waits for something else, or holds a lock. Inside, it has no turn and waits for none.

    Raises BusyError if `most` requests are blocked on this `kind` of thing already.
    """
    task = _current.get()
    if task is None or task.is_blocking:
        yield
    else:
        with task.blocking(kind, most):
            yield
