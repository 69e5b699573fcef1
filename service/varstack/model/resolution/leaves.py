"""The strings inside a final value, each with its path and its source."""

from collections.abc import Iterator
from dataclasses import dataclass

from varstack.engine.diagnostics import Source
from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.types import STRING, SetType
from varstack.engine.values.value import Value
from varstack.model.sets.paths import spell_path

Keys = tuple[str | int, ...]


@dataclass(slots=True, eq=False)
class Leaf:
    """A known string that is no secret. `keys` begin with the variable's name.

    Only the first `stable` keys lead to it in the value as it was written, since a set has its own order.
    """

    keys: Keys
    text: str
    source: Source | None
    stable: int

    @property
    def variable(self) -> str:
        return str(self.keys[0])

    @property
    def path(self) -> str:
        return spell_path(self.variable, self.keys[1 : self.stable])


def leaves_of(variable: ResolvedVariable) -> Iterator[Leaf]:
    pending: list[tuple[Keys, Value, Source | None, int | None]] = [
        ((variable.declaration.name,), variable.value, variable.source, None)
    ]
    while pending:
        keys, value, source, stable = pending.pop()
        if value.marks or not value.is_known or value.is_null:
            continue
        if variable.key_sources:
            source = variable.key_sources.get(tuple(map(str, keys[1:])), source)
        if value.type is STRING:
            yield Leaf(keys, value.text, source, stable or len(keys))
        elif isinstance(value.data, dict):
            pending += [((*keys, key), part, source, stable) for key, part in reversed(value.data.items())]
        elif isinstance(value.data, tuple):
            stable = stable or (len(keys) if isinstance(value.type, SetType) else None)
            pending += [((*keys, at), part, source, stable) for at, part in enumerate(value.data)][::-1]
