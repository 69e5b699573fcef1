"""The part of a module that some of its variables reach."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from varstack.engine.module.graph import Need, Node
from varstack.engine.module.module import Module


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """The nodes of every rule that the variables reach, and of all that those rules read.

    `variables` are the root's among them. Resolved alone, they get the values and the diagnostics that they
    get in the whole. `unreached` are the nodes that are only read. With `was_valid`, those are known to pass
    the rules that read nothing else, which are skipped.
    """

    variables: frozenset[str]
    positions: frozenset[int]
    unreached: frozenset[int] = frozenset()
    was_valid: bool = False


def part_reached_by(module: Module, names: Iterable[str]) -> Part | None:
    """The part that these variables reach, or None if no part can be validated alone.

    That is where values choose the children, or where a fault anywhere has the rules that read an
    ephemeral variable's default deferred.
    """
    graph = module.graph
    nodes = graph.nodes

    def readers(node: Node) -> list[int]:
        return [reader for reader in node.readers if nodes[reader].need is not Need.PREVIEW]

    def reads(node: Node) -> list[int]:
        return [*(read.position for read in node.reads), *(() if node.call is None else (node.call,))]

    if graph.sources or any(
        declaration.ephemeral
        and declaration.default
        and (declaration.validations or readers(nodes[graph.positions[name]]))
        for name, declaration in module.variables.items()
    ):
        return None
    reached = _closure(nodes, [graph.positions[name] for name in names], readers)
    needed = _closure(nodes, reached, reads)
    variables = frozenset(name for name, position in graph.positions.items() if position in needed)
    return Part(variables, frozenset(needed), frozenset(needed - reached))


def _closure(nodes: tuple[Node, ...], start: Iterable[int], step: Callable[[Node], list[int]]) -> set[int]:
    reached = set(start)
    pending = list(reached)
    while pending:
        fresh = set(step(nodes[pending.pop()])) - reached
        reached |= fresh
        pending += fresh
    return reached
