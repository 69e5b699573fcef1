"""The strings inside a final value, each with its path and its source."""

from dataclasses import dataclass

from varstack.engine.diagnostics import Source
from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.types import SetType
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


def leaves_of(variable: ResolvedVariable) -> list[Leaf]:
    leaves: list[Leaf] = []
    key_sources = variable.key_sources

    def visit(keys: Keys, value: Value, source: Source | None, stable: int) -> None:
        data = value.data
        if value.marks or not value.is_known:
            return
        if key_sources:
            source = key_sources.get(tuple(map(str, keys[1:])), source)
        if isinstance(data, str):
            leaves.append(Leaf(keys, data, source, stable or len(keys)))
        elif isinstance(data, dict):
            for key, part in data.items():
                visit((*keys, key), part, source, stable)
        elif isinstance(data, tuple):
            stable = stable or (len(keys) if isinstance(value.type, SetType) else 0)
            for index, part in enumerate(data):
                visit((*keys, index), part, source, stable)

    visit((variable.declaration.name,), variable.value, variable.source, 0)
    return leaves
