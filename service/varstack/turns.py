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


class Turns:
    """One process's. `count` quick requests have a turn at once, and others wait in order of arrival."""

    def __init__(self, count: int) -> None:
        self._count = self._free = count
        self._lock = threading.Lock()
        self._quick: deque[Turn] = deque()
        self._line: list[Turn] = []
        self._line_is_held = False
        self._slices = itertools.count()
        self._places: Counter[Hashable] = Counter()

    @property
    def has_quick_work(self) -> bool:
        return self._free < self._count

    def take(self, turn: "Turn") -> None:
        with self._lock:
            if turn.rank and not self._line_is_held:
                self._line_is_held = True
                return
            if not turn.rank and self._free:
                self._free -= 1
                return
            (self._line if turn.rank else self._quick).append(turn)
        turn.called.acquire()

    def give_back(self, turn: "Turn") -> None:
        with self._lock:
            if turn.rank:
                self._call_long()
            elif self._quick:
                self._quick.popleft().called.release()
            else:
                self._free += 1

    def pass_on(self, turn: "Turn") -> None:
        """Let whichever long request is first go on, which may be this one."""
        with self._lock:
            self._line.append(turn)
            self._call_long()
        turn.called.acquire()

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
        first = min(self._line, key=lambda turn: (0 if by_age else turn.rank, turn.arrived))
        self._line.remove(first)
        first.called.release()


class Turn:
    """One request's, for the thread that is inside it. Its `rank` is its class, or 0 while it is quick."""

    def __init__(self, turns: Turns) -> None:
        self.rank = 0
        self.arrived = time.monotonic()
        self.called = threading.Lock()
        self.called.acquire()
        self.refusable = True
        self.is_aside = False
        self._turns = turns
        self._began = time.thread_time()
        self._slice_ends = self.arrived + SLICE_SECONDS
        self._places: list[str] = []

    def __enter__(self) -> None:
        self._turns.take(self)
        self._token = _current.set(self)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        self._turns.give_back(self)
        for kind in self._places:
            self._turns.leave_place(kind)

    def pause(self) -> None:
        if time.monotonic() < self._slice_ends:
            return
        rank = bisect(CLASS_SECONDS, time.thread_time() - self._began)
        if rank and not self.is_aside:
            self._line_up(rank)
        if rank:
            self._stand_back()
        self._slice_ends = time.monotonic() + SLICE_SECONDS

    @contextmanager
    def aside(self, kind: Hashable, most: int | None) -> Iterator[None]:
        self._turns.take_place(kind, most if self.refusable else None)
        self._turns.give_back(self)
        self.is_aside = True
        try:
            yield
        finally:
            self.is_aside = False
            self._turns.leave_place(kind)
            self._turns.take(self)

    def _line_up(self, rank: int) -> None:
        for kind, least, most in (("long", 1, MOST_LONG), ("longest", len(CLASS_SECONDS), MOST_LONGEST)):
            if rank >= least and kind not in self._places:
                self._turns.take_place(kind, most if self.refusable else None)
                self._places.append(kind)
        if self.rank:
            self.rank = rank
            self._turns.pass_on(self)
        else:
            self._turns.give_back(self)
            self.rank = rank
            self._turns.take(self)

    def _stand_back(self) -> None:
        """It sleeps even if no quick request is known of, so that one can be accepted.

        A thread that lets go of the interpreter's lock for a moment, as each regular expression and each row
        of SQLite does, takes it back before a waiting one wakes. That one would never be served.
        """
        until = time.monotonic() + SLICE_SECONDS
        time.sleep(_NAP_SECONDS)
        while self._turns.has_quick_work and time.monotonic() < until:
            time.sleep(5 * _NAP_SECONDS)


_current: ContextVar[Turn | None] = ContextVar("turn", default=None)


def pause() -> None:
    """Let others go first, if it is time. Raises BusyError. Outside `aside`, the caller may hold no lock."""
    if turn := _current.get():
        turn.pause()


def refuse_no_more() -> None:
    """For a request that may have changed something, or has begun its answer."""
    if turn := _current.get():
        turn.refusable = False


def is_aside() -> bool:
    turn = _current.get()
    return turn is not None and turn.is_aside


@contextmanager
def aside(kind: Hashable = None, most: int | None = None) -> Iterator[None]:
    """For waiting on something else, or holding a lock: inside, it has no turn and waits for none.

    Raises BusyError if `most` requests are aside for this `kind` of thing already.
    """
    turn = _current.get()
    if turn is None or turn.is_aside:
        yield
    else:
        with turn.aside(kind, most):
            yield
