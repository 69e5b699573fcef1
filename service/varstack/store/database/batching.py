"""Batching: threads that need the same of the database at once share one round trip."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from varstack.store.database.connections import UnavailableError

T = TypeVar("T")
R = TypeVar("R")


class _Batch(Generic[T, R]):
    __slots__ = ("failure", "items", "result")
    result: R

    def __init__(self) -> None:
        self.items: list[T] = []
        self.failure: BaseException | None = None


class Batcher(Generic[T, R]):
    """Runs `work` in one thread at a time, over all the items that were submitted while it last ran."""

    def __init__(self, work: Callable[[list[T]], R]) -> None:
        self._work = work
        self._open: _Batch[T, R] = _Batch()
        self._joining = threading.Lock()
        self._working = threading.Lock()

    def submit(self, item: T) -> R:
        """Gives the result of a run that began after this call did, or raises its failure.

        If the run that it waits behind times out, so does this call, rather than wait as long again.
        """
        with self._joining:
            batch = self._open
            batch.items.append(item)
        with self._working:
            if batch is self._open:
                with self._joining:
                    self._open = _Batch()
                try:
                    batch.result = self._work(batch.items)
                except BaseException as failure:
                    batch.failure = failure
                    if isinstance(failure, UnavailableError) and failure.timed_out:
                        with self._joining:
                            self._open.failure, self._open = failure, _Batch()
                    raise
        if batch.failure:
            raise batch.failure
        return batch.result
