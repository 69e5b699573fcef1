import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from varstack.store.database.batching import Batcher


def submitted_during_a_run(later_run):
    """The futures of three items that arrive while the first is being worked on, and the batches."""
    began, may_end, batches = threading.Event(), threading.Event(), []

    def work(items):
        batches.append(sorted(items))
        if len(batches) > 1:
            return later_run()
        began.set()
        may_end.wait()
        return "first"

    combiner = Batcher(work)
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(combiner.submit, 0)
        began.wait()
        later = [pool.submit(combiner.submit, item) for item in (1, 2, 3)]
        while len(combiner._open.items) < 3:
            time.sleep(0.001)
        may_end.set()
    assert first.result() == "first"
    return later, batches


def test_items_that_arrive_during_a_run_share_the_next_one():
    later, batches = submitted_during_a_run(lambda: "second")

    assert ([future.result() for future in later], batches) == (["second"] * 3, [[0], [1, 2, 3]])


def test_a_failure_reaches_everyone_in_its_batch():
    later, _ = submitted_during_a_run(lambda: 1 / 0)

    for future in later:
        with pytest.raises(ZeroDivisionError):
            future.result()
