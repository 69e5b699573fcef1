"""Python's garbage collector, set for a process that holds large, long-lived caches."""

import gc

# A request's objects mostly die by their counts before this many are alive, so it runs no collection.
_YOUNG_OBJECTS = 50_000


def tune_collector() -> None:
    """Call it when everything is loaded, before the fork, so that the workers keep sharing those pages."""
    gc.collect()
    gc.freeze()
    # No thread runs during a collection, so middle ones are kept small, and full ones rare.
    gc.set_threshold(_YOUNG_OBJECTS, 1, 400)
