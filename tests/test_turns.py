import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from varstack import turns
from varstack.turns import BusyError, Turn, Turns, aside, pause, refuse_no_more

WAIT = 30


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as threads:
        yield threads


def become_longest():
    while turns._current.get().rank < len(turns.CLASS_SECONDS):
        pause()


@pytest.fixture(autouse=True)
def _short_classes(monkeypatch):
    monkeypatch.setattr(turns, "CLASS_SECONDS", (0.001, 0.01))
    monkeypatch.setattr(turns, "MOST_LONGEST", 1)


def test_no_more_have_a_turn_than_there_are_turns(pool):
    shared, pair, holders = Turns(2), threading.Barrier(2, timeout=WAIT), []

    def hold(_):
        with Turn(shared):
            holders.append(None)
            pair.wait()
            together = len(holders)
            pair.wait()
            holders.pop()
            pair.wait()
        return together

    assert set(pool.map(hold, range(8))) == {2}


def test_a_long_request_lets_quick_and_shorter_ones_by_and_those_past_the_bound_are_refused(pool):
    shared, is_long, may_end = Turns(1), threading.Event(), threading.Event()

    def hog():
        with Turn(shared):
            become_longest()
            is_long.set()
            while not may_end.is_set():
                pause()

    def request(work):
        with Turn(shared):
            work()

    with ExitStack() as stack:
        stack.callback(may_end.set)
        pool.submit(hog)
        assert is_long.wait(WAIT)
        pool.submit(request, pause).result(WAIT)
        with pytest.raises(BusyError):
            pool.submit(request, become_longest).result(WAIT)
        committed = pool.submit(request, lambda: (refuse_no_more(), become_longest()))
    committed.result(WAIT)


def test_a_request_that_waits_holds_no_turn_and_only_so_many_wait_for_one_thing(pool):
    shared, waiting, answered = Turns(1), threading.Event(), threading.Event()

    def ask(store, wait=lambda: None):
        with Turn(shared), aside(store, 1):
            wait()

    slow = pool.submit(ask, "slow", lambda: (waiting.set(), answered.wait(WAIT)))
    assert waiting.wait(WAIT)
    pool.submit(ask, "other").result(WAIT)
    with pytest.raises(BusyError):
        pool.submit(ask, "slow").result(WAIT)
    answered.set()
    slow.result(WAIT)
    ask("slow")
