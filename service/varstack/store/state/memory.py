"""What a process keeps between requests, as one request may use it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from varstack.model.dependencies import Key
from varstack.store.state.journal import Head
from varstack.store.store import Store

V = TypeVar("V")
# For the key, the cache's own records of the item, and each of its dependencies and needs.
_ITEM_BYTES = 450
_KEY_BYTES = 80


class Shelf(Generic[V]):
    """One kind of item. It keeps their keys apart, and tells their type."""

    def key(self, name: Hashable) -> Hashable:
        return (self, name)


class _Kept(NamedTuple):
    value: Any
    revision: int
    dependencies: Sequence[Key]


class Memory:
    """A purge, a restore or a rotation of keys empties it. Nothing that a request supplies may go in."""

    __slots__ = ("_cache", "_generation", "_journal", "_revision", "_room")

    def __init__(self, store: Store, head: Head) -> None:
        self._cache, self._journal, self._revision = store.cache, store.journal, head.revision
        self._room = store.cache.capacity // 2
        self._generation = store.journal.generation_of(head)

    def get(self, shelf: Shelf[V], name: Hashable) -> V | None:
        """The item, if none of its dependencies has changed between its head and this one."""
        kept: _Kept | None = self._cache.get((shelf, name), self._generation)
        return kept.value if kept and self.unchanged(kept.dependencies, kept.revision) else None

    def unchanged(self, dependencies: Sequence[Key], revision: int) -> bool:
        """Between that revision and this head, whichever came first."""
        return self._journal.unchanged(dependencies, min(revision, self._revision), self._generation)

    def last(self, shelf: Shelf[V], name: Hashable) -> V | None:
        """The item, whether or not it still holds."""
        kept: _Kept | None = self._cache.get((shelf, name), self._generation)
        return kept.value if kept else None

    def keep(
        self,
        shelf: Shelf[V],
        name: Hashable,
        value: V,
        weight: int,
        dependencies: Sequence[Key] = (),
        needs: Sequence[Hashable] = (),
    ) -> V:
        """`weight` is in bytes, without those of the items that it `needs`, which are given by their keys."""
        newer: _Kept | None = self._cache.get((shelf, name), self._generation) if dependencies else None
        if newer and newer.revision > self._revision:
            return value
        weight += _ITEM_BYTES + _KEY_BYTES * (len(dependencies) + len(needs))
        self._cache.put(
            (shelf, name), _Kept(value, self._revision, dependencies), weight, self._generation, needs
        )
        return value

    def take_room(self, weight: int) -> bool:
        """For a request that goes through many items. Past half the cache, it would push out all others."""
        self._room -= weight
        return self._room >= 0

    def reweigh(self, shelf: Shelf[V], name: Hashable, weight: Callable[[int], int]) -> None:
        self._cache.reweigh((shelf, name), weight)
