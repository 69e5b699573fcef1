"""A bounded cache that threads share, and weighing what goes in it."""

import gc
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from types import FunctionType, ModuleType
from typing import Generic, NamedTuple, TypeVar

from varstack.scheduler import blocking, is_blocking, pause

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
_OBJECTS_PER_PAUSE = 1000


class _Item(NamedTuple, Generic[K, V]):
    value: V
    weight: int
    needs: Sequence[K]
    lasting: bool


class Cache(Generic[K, V]):
    """An LRU cache, bounded by weight. It holds one generation: a newer empties it, an older misses.

    An item of the generation None belongs to them all. One that `needs` others keeps them alive, so they
    count as used whenever it is, and it goes before they do.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.weight = 0
        self._items: OrderedDict[K, _Item[K, V]] = OrderedDict()
        self._lock = threading.Lock()
        self._generation = 0
        self._making: dict[K, threading.Event] = {}

    def get(self, key: K, generation: int | None = 0) -> V | None:
        with self._lock:
            item = self._items.get(key) if self._reach(generation) else None
            if item is None:
                return None
            self._use(key, item)
        return item.value

    def put(
        self, key: K, value: V, weight: int = 1, generation: int | None = 0, needs: Sequence[K] = ()
    ) -> V:
        with self._lock:
            if self._reach(generation) and weight <= self.capacity and all(map(self._items.get, needs)):
                self._add(key, _Item(value, weight, needs, generation is None))
        return value

    def setdefault(self, key: K, value: V) -> V:
        """What the key holds already, or else `value`, which it holds from now on."""
        with self._lock:
            item = self._items.get(key) or _Item(value, 1, (), lasting=False)
            self._add(key, item)
        return item.value

    def reweigh(self, key: K, weight: Callable[[int], int]) -> None:
        """Change an item's weight, which doesn't count as a use."""
        with self._lock:
            if item := self._items.get(key):
                changed = self._items[key] = item._replace(weight=weight(item.weight))
                self.weight += changed.weight - item.weight
                self._trim()

    def begin(self, generation: int) -> None:
        with self._lock:
            self._reach(generation)

    @contextmanager
    def making(self, key: K) -> Iterator[None]:
        """Waits for a thread that is in here with the same key, so look for the item again inside.

        A request that is inside `blocking` may hold a lock, so it doesn't wait.
        """
        mine = threading.Event()
        if (first := self._making.setdefault(key, mine)) is not mine and not is_blocking():
            with blocking():
                first.wait()
        try:
            yield
        finally:
            if first is mine:
                del self._making[key]
                mine.set()

    def _add(self, key: K, item: _Item[K, V]) -> None:
        replaced = self._items.get(key)
        self._items[key] = item
        self.weight += item.weight - (replaced.weight if replaced else 0)
        self._use(key, item)
        self._trim()

    def _use(self, key: K, item: _Item[K, V]) -> None:
        items = self._items
        items.move_to_end(key)
        for needed in item.needs:
            if needed in items:
                items.move_to_end(needed)

    def _trim(self) -> None:
        while self.weight > self.capacity:
            self.weight -= self._items.popitem(last=False)[1].weight

    def _reach(self, generation: int | None) -> bool:
        if generation is None:
            return True
        if generation > self._generation:
            self._items = OrderedDict((key, item) for key, item in self._items.items() if item.lasting)
            self.weight = sum(item.weight for item in self._items.values())
            self._generation = generation
        return generation == self._generation


def footprint(root: object) -> int:
    """About how many bytes the object keeps alive, short of classes, modules and the code of functions."""
    seen, pending, total = {id(root)}, [root], 0
    while pending:
        held = pending.pop()
        # The allocator rounds each block up.
        total += (sys.getsizeof(held) + 15) & ~15
        for part in (held.__closure__ or ()) if type(held) is FunctionType else gc.get_referents(held):
            if id(part) not in seen and not isinstance(part, type | ModuleType | Enum):
                seen.add(id(part))
                pending.append(part)
                if len(seen) % _OBJECTS_PER_PAUSE == 0:
                    pause()
    return total
