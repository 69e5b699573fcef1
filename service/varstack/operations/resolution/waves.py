"""The order of applies: a module comes after the affected ones whose outputs it reads, or that its
Terragrunt unit depends on.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec

from varstack.model.dependencies import Pair
from varstack.model.environments.environment import Environment
from varstack.model.outputs.graph import OutputGraph
from varstack.model.repositories.records import Repositories
from varstack.model.runs.run import PendingReason
from varstack.operations.views.overview import Affected
from varstack.store.state.snapshot import Snapshot

Use = tuple[Environment, str]
Compare = Callable[[Environment, str], Iterable[Affected]]


class Waves:
    """Orders the pairs of one request. `uses` are those that were asked for, and all that they read from."""

    def __init__(self, snapshot: Snapshot, repositories: Repositories, asked: Sequence[Use]) -> None:
        graph = OutputGraph(snapshot)
        users = {user.name: user for user, _ in asked}
        snapshot.preload([user for name, user in users.items() if graph.may_read(name)])
        self._uses = {(user.name, module): (user, module) for user, module in asked}
        self._producers: dict[Pair, list[Pair]] = {}
        self._items: dict[Pair, Affected | None] = {}
        pending = list(self._uses)
        for pair in pending:
            for producer in dict.fromkeys([*graph.producers(*pair), *repositories.applied_before(*pair)]):
                owner = snapshot.environment(producer[0])
                if owner and producer[1] in owner.settings.uses:
                    self._producers.setdefault(pair, []).append(producer)
                    if producer not in self._uses:
                        self._uses[producer] = (owner, producer[1])
                        pending.append(producer)

    @property
    def uses(self) -> list[Use]:
        return list(self._uses.values())

    def ordered(self, compare: Compare, reason: PendingReason | None = None) -> Compare:
        """`compare`, with each item's wave. A pair that only reads a listed one is listed, for `reason`."""

        def with_wave(user: Environment, module: str) -> Iterator[Affected]:
            for pair in self._producers_first((user.name, module)):
                self._items[pair] = self._item(pair, compare, reason)
            if item := self._items[user.name, module]:
                yield item

        return with_wave

    def _producers_first(self, start: Pair) -> Iterator[Pair]:
        """The pairs that the start needs and that have no item yet, each after those that it reads."""
        path = {} if start in self._items else {start: iter(self._producers.get(start, ()))}
        while path:
            producer = next(path[next(reversed(path))], None)
            if producer is None:
                yield path.popitem()[0]
            elif producer not in self._items and producer not in path:
                path[producer] = iter(self._producers.get(producer, ()))

    def _item(self, pair: Pair, compare: Compare, reason: PendingReason | None) -> Affected | None:
        after = [item for producer in self._producers.get(pair, ()) if (item := self._items.get(producer))]
        own = next(iter(compare(*self._uses[pair])), None)
        if not (own or after):
            return None
        return msgspec.structs.replace(
            own or Affected(*pair, [], reason),
            wave=max((1 + (item.wave or 0) for item in after), default=0),
            after=sorted(item.module for item in after),
        )
