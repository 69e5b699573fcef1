"""The process's cache as one request sees it, with only the items that hold at that request's head."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from varstack.model.dependencies import DependencyKey
from varstack.store.state.journal import Head
from varstack.store.store import Store

V = TypeVar("V")
# For the key, the cache's own records of the item, and each of its dependencies and needs.
_ITEM_BYTES = 450
_KEY_BYTES = 80


class Namespace(Generic[V]):
    """One kind of item. It keeps their keys apart, and tells their type."""

    def key(self, name: Hashable) -> Hashable:
        return (self, name)


class _Item(NamedTuple):
    value: Any
    revision: int
    dependencies: Sequence[DependencyKey]


class CacheView:
    """One request's view of the cache, which a purge, a restore or a rotation of keys empties.

    Nothing that a request supplies may go in.
    """

    __slots__ = ("_cache", "_generation", "_journal", "_revision", "_room")

    def __init__(self, store: Store, head: Head) -> None:
        self._cache, self._journal, self._revision = store.cache, store.journal, head.revision
        self._room = store.cache.capacity // 2
        self._generation = store.journal.generation_of(head)

    def get(self, namespace: Namespace[V], name: Hashable) -> V | None:
        """The item, if none of its dependencies has changed between its head and this one."""
        item: _Item | None = self._cache.get((namespace, name), self._generation)
        return item.value if item and self.unchanged(item.dependencies, item.revision) else None

    def unchanged(self, dependencies: Sequence[DependencyKey], revision: int) -> bool:
        """Whether no key changed between that revision and this head, whichever came first."""
        return self._journal.unchanged(dependencies, min(revision, self._revision), self._generation)

    def last(self, namespace: Namespace[V], name: Hashable) -> V | None:
        """The item, whether or not it still holds."""
        item: _Item | None = self._cache.get((namespace, name), self._generation)
        return item.value if item else None

    def put(
        self,
        namespace: Namespace[V],
        name: Hashable,
        value: V,
        weight: int,
        dependencies: Sequence[DependencyKey] = (),
        needs: Sequence[Hashable] = (),
    ) -> V:
        """Cache an item. `weight` is in bytes, without the items that it `needs`, given by their keys."""
        newer: _Item | None = self._cache.get((namespace, name), self._generation) if dependencies else None
        if newer and newer.revision > self._revision:
            return value
        weight += _ITEM_BYTES + _KEY_BYTES * (len(dependencies) + len(needs))
        self._cache.put(
            (namespace, name), _Item(value, self._revision, dependencies), weight, self._generation, needs
        )
        return value

    def reserve(self, weight: int) -> bool:
        """Whether this request may cache so many more bytes. Past half the cache, it would evict all else."""
        self._room -= weight
        return self._room >= 0

    def reweigh(self, namespace: Namespace[V], name: Hashable, weight: Callable[[int], int]) -> None:
        self._cache.reweigh((namespace, name), weight)
