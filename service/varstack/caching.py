"""A bounded cache that threads share."""

import threading
from collections.abc import Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Least recently used, by weight. It holds one generation: a newer empties it, an older misses."""

    def __init__(self, capacity: int) -> None:
        self._items: LRUCache[K, tuple[V, int]] = LRUCache(capacity, getsizeof=lambda item: item[1])
        self.capacity = capacity
        self._lock = threading.Lock()
        self._generation = 0

    def get(self, key: K, generation: int = 0) -> V | None:
        with self._lock:
            item = self._items.get(key) if self._reach(generation) else None
        return item[0] if item else None

    def put(self, key: K, value: V, weight: int = 1, generation: int = 0) -> V:
        with self._lock:
            if self._reach(generation) and weight <= self.capacity:
                self._items[key] = (value, weight)
        return value

    def keep(self, key: K, value: V) -> V:
        """What the key holds already, or else `value`, which it holds from now on."""
        with self._lock:
            return self._items.setdefault(key, (value, 1))[0]

    def _reach(self, generation: int) -> bool:
        if generation > self._generation:
            self._items.clear()
            self._generation = generation
        return generation == self._generation
