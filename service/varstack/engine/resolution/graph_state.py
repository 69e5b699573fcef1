"""The state of a module's graph after a walk: each node's values and diagnostics."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from varstack.engine.diagnostics import Diagnostic
from varstack.engine.module.graph import Graph
from varstack.engine.resolution.repetition import Key
from varstack.engine.values.value import NULL, Value


@dataclass(frozen=True, slots=True, repr=False)
class ConcealedKey:
    """An instance's key that no address may show."""

    key: Key


# A key for each call on the way from the root, which is itself the empty tuple.
Instance = tuple[Key | ConcealedKey, ...]
ROOT: Instance = ()
ONLY_ROOT: Mapping[Instance, Value] = {ROOT: NULL}


class Cell(NamedTuple):
    """A node's value in an instance. It holds wherever the node reads the very same `inputs`.

    `identities` are theirs, and stay valid since the cell keeps them alive.
    """

    value: Value
    diagnostics: tuple[Diagnostic, ...] = ()
    inputs: tuple[Value, ...] = ()
    identities: tuple[int, ...] | None = None


Column = Mapping[Instance, Cell]


@dataclass(slots=True, repr=False)
class GraphState:
    """The results of a walk, by each node's position.

    A column is replaced and never changed, so copies share them.

    `instances` has those that each call makes, each with its `each` or `count`. `findings` has the
    diagnostics of each node that has any. `locals` and `outputs` are the root's, as a report may show them.
    `cut_short` says so if the children ran out of budget, which left the rest of their nodes unknown.
    """

    graph: Graph
    columns: dict[int, Column] = field(default_factory=dict)
    instances: dict[int, Mapping[Instance, Value]] = field(default_factory=dict)
    findings: dict[int, tuple[Diagnostic, ...]] = field(default_factory=dict)
    locals: dict[str, Value] = field(default_factory=dict)
    outputs: dict[str, Value] = field(default_factory=dict)
    cut_short: tuple[Diagnostic, ...] = ()

    def diagnostics(self) -> list[Diagnostic]:
        """All diagnostics in the order of the nodes, each once: a cycle's members share its error."""
        ordered = (
            diagnostic for _, diagnostics in sorted(self.findings.items()) for diagnostic in diagnostics
        )
        return [*dict.fromkeys(ordered), *self.cut_short]

    def copy(self) -> "GraphState":
        return GraphState(
            self.graph,
            dict(self.columns),
            dict(self.instances),
            dict(self.findings),
            dict(self.locals),
            dict(self.outputs),
            self.cut_short,
        )
