import threading
from concurrent.futures import ThreadPoolExecutor

from varstack.caching import Cache, footprint


def test_an_item_goes_before_those_that_it_keeps_alive():
    cache = Cache(10)
    cache.put("module", 1, 4)
    cache.put("answer", 2, 4, needs=["module"])

    cache.put("other", 3, 4)

    assert (cache.get("answer"), cache.get("module"), cache.weight) == (None, 1, 8)


def test_an_item_whose_needs_are_not_kept_is_not_kept():
    cache = Cache(10)
    cache.put("module", 1, 11)
    cache.put("answer", 2, needs=["module"])

    assert cache.weight == 0


def test_a_new_generation_keeps_only_what_belongs_to_all():
    cache = Cache(10)
    cache.put("module", 1, generation=None)
    cache.put("set", 2)

    cache.begin(1)
    cache.put("late", 3, generation=0)

    assert [cache.get(key, 1) for key in ("module", "set", "late")] == [1, None, None]


def test_threads_that_miss_together_make_an_item_once():
    cache, made, together = Cache(10), [], threading.Barrier(4, timeout=30)

    def load(_):
        together.wait()
        with cache.making("key"):
            return cache.get("key") or cache.put("key", made.append(None) or "value")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(load, range(4))) == {"value"}
    assert len(made) == 1


def test_a_footprint_counts_a_shared_part_once_and_follows_a_closure():
    part = bytes(100_000)

    assert 100_000 < footprint([part, part, lambda: part]) < 101_000
    assert footprint(lambda: part) > 100_000
