import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from varstack import scheduler
from varstack.scheduler import BusyError, Scheduler, Task, blocking, mark_committed, pause

WAIT = 30


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as threads:
        yield threads


def become_longest():
    while scheduler._current.get().rank < len(scheduler.CLASS_SECONDS):
        pause()


@pytest.fixture(autouse=True)
def _short_classes(monkeypatch):
    monkeypatch.setattr(scheduler, "CLASS_SECONDS", (0.001, 0.01))
    monkeypatch.setattr(scheduler, "MOST_LONGEST", 1)


def test_no_more_have_a_turn_than_there_are_turns(pool):
    shared, pair, holders = Scheduler(2), threading.Barrier(2, timeout=WAIT), []

    def hold(_):
        with Task(shared):
            holders.append(None)
            pair.wait()
            together = len(holders)
            pair.wait()
            holders.pop()
            pair.wait()
        return together

    assert set(pool.map(hold, range(8))) == {2}


def test_a_long_request_lets_quick_and_shorter_ones_by_and_those_past_the_bound_are_refused(pool):
    shared, is_long, may_end = Scheduler(1), threading.Event(), threading.Event()

    def hog():
        with Task(shared):
            become_longest()
            is_long.set()
            while not may_end.is_set():
                pause()

    def request(work):
        with Task(shared):
            work()

    with ExitStack() as stack:
        stack.callback(may_end.set)
        pool.submit(hog)
        assert is_long.wait(WAIT)
        pool.submit(request, pause).result(WAIT)
        with pytest.raises(BusyError):
            pool.submit(request, become_longest).result(WAIT)
        committed = pool.submit(request, lambda: (mark_committed(), become_longest()))
    committed.result(WAIT)


def test_a_request_that_waits_holds_no_turn_and_only_so_many_wait_for_one_thing(pool):
    shared, waiting, answered = Scheduler(1), threading.Event(), threading.Event()

    def ask(store, wait=lambda: None):
        with Task(shared), blocking(store, 1):
            wait()

    slow = pool.submit(ask, "slow", lambda: (waiting.set(), answered.wait(WAIT)))
    assert waiting.wait(WAIT)
    pool.submit(ask, "other").result(WAIT)
    with pytest.raises(BusyError):
        pool.submit(ask, "slow").result(WAIT)
    answered.set()
    slow.result(WAIT)
    ask("slow")
