"""Python's garbage collector, set for a process that holds large, long-lived caches."""

import gc

# A request's objects mostly die by their counts before this many are alive, so it runs no collection.
_YOUNG_OBJECTS = 50_000


def tune_collector() -> None:
    """Call it when everything is loaded, before the fork, so that the workers keep sharing those pages."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, 20, 20)
