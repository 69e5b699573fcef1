"""Which of the root's variables each part of a module reads, through locals, arguments and outputs."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from varstack.engine.diagnostics import Range
from varstack.engine.module.declarations import Declaration, ValidationRule
from varstack.engine.module.definitions import rules_of
from varstack.engine.module.graph import Graph, Node
from varstack.engine.syntax.walking import references


class RootInputs:
    """Finds the root variables that feed each node of one graph. A set of variables is kept as a bit mask."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = nodes = graph.nodes
        self._names = list(graph.positions)
        self._bits = {position: 1 << bit for bit, position in enumerate(graph.positions.values())}
        # Those that a node's value is made of, and those that decide which instances its module has.
        self._values = [0] * len(nodes)
        self._instances = [0] * len(nodes)
        self._feeding: dict[tuple[int, ValidationRule | None], tuple[str, ...]] = {}
        for position, node in enumerate(nodes):
            if node.call is not None:
                self._instances[position] = self._values[node.call] | self._instances[node.call]
            self._values[position] = self._bits.get(position) or self._made_of(node)

    def feeding(self, position: int, where: Range | None) -> tuple[str, ...]:
        """The names of the variables whose values reach the node, or just its rule at `where`.

        If there are none, those that bring its module about.
        """
        node = self._nodes[position]
        rule = next((rule for rule in rules_of(node.definition) if where and _holds(rule, where)), None)
        if (names := self._feeding.get((position, rule))) is None:
            read = self._read_by(position, rule) if rule else self._values[position]
            names = self._feeding[position, rule] = tuple(
                sorted(self._spell(read or self._instances[position]))
            )
        return names

    def _made_of(self, node: Node) -> int:
        definition = node.definition
        # A variable's rules may read others, but those don't make its value.
        own = ("var", definition.name) if isinstance(definition, Declaration) else None
        made = self._values[node.call] if node.repeated and node.call is not None else 0
        for namespace, name, position in node.reads:
            if own in (None, (namespace, name)) and namespace != "precondition":
                made |= self._values[position]
        return made

    def _read_by(self, position: int, rule: ValidationRule) -> int:
        named = {reference.names[:2] for reference in references(rule.condition)}
        read = self._bits.get(position, 0)
        for namespace, name, earlier in self._nodes[position].reads:
            if (namespace, name) in named:
                read |= self._values[earlier]
        return read

    def _spell(self, variables: int) -> Iterable[str]:
        while variables:
            lowest = variables & -variables
            yield self._names[lowest.bit_length() - 1]
            variables ^= lowest


_KNOWN: WeakKeyDictionary[Graph, RootInputs] = WeakKeyDictionary()


def root_inputs(graph: Graph) -> RootInputs:
    """The graph's RootInputs, which are worked out on first use and kept as long as the graph is."""
    return _KNOWN.get(graph) or _KNOWN.setdefault(graph, RootInputs(graph))


def _holds(rule: ValidationRule, where: Range) -> bool:
    place = (where.line, where.column)
    return any(
        span.file == where.file and (span.line, span.column) <= place <= (span.end_line, span.end_column)
        for span in (expression.range for expression in rule.expressions)
    )
