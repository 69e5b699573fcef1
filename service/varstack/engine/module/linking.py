"""Sorting a tree's definitions into the order of evaluation, and marking what each is needed for."""

from collections.abc import Mapping

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.call_tree import CallTree
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import CallSource, Local, Preconditions, Resource, expressions_of
from varstack.engine.module.graph import CallResult, ChildVariable, Graph, Need, Node, NodeRead, local_address
from varstack.engine.module.ordering import components
from varstack.engine.module.static_module import CallPath
from varstack.engine.module.wiring import Vertex, Wiring
from varstack.engine.values.types import DYNAMIC

_MOST_NAMED_IN_CYCLE = 10


def link(tree: CallTree, dialect: Dialect, chosen: Mapping[CallPath, str] | None) -> Graph:
    """Build the graph of a tree of modules.

    `chosen` is what the tree took for computed sources, or None if it follows no call at all.
    """
    wiring = Wiring(tree, dialect, with_sources=chosen is not None)
    ordered = _in_order(wiring.vertices)
    positions = {vertex: position for position, vertex in enumerate(ordered)}
    readers: list[list[int]] = [[] for _ in ordered]
    for position, vertex in enumerate(ordered):
        for source in _sources_of(vertex):
            readers[positions[source]].append(position)
    needs = _needs(ordered)
    making = _reached([call for child, call in wiring.calls.items() if child.call and child.call.repeats])
    nodes = tuple(
        Node(
            vertex.definition,
            vertex.module,
            positions[vertex.call] if vertex.call else None,
            tuple([NodeRead(namespace, name, positions[source]) for namespace, name, source in vertex.reads]),
            tuple(readers[position]),
            needs.get(vertex, Need.PREVIEW),
            tuple(vertex.errors),
            repeated=bool(vertex.member and vertex.member.repeated)
            and isinstance(vertex.definition, ChildVariable),
            makes_instances=vertex in making,
        )
        for position, vertex in enumerate(ordered)
    )
    functions: dict[Need, set[str]] = {need: set() for need in Need}
    for node, vertex in zip(nodes, ordered, strict=True):
        functions[node.need].update(vertex.member.functions if vertex.member else ())
    return Graph(
        nodes,
        {
            node.definition.name: position
            for position, node in enumerate(nodes)
            if node.call is None and isinstance(node.definition, Declaration)
        },
        {positions[call]: child for child, call in wiring.calls.items()},
        tuple(position for position, node in enumerate(nodes) if isinstance(node.definition, CallSource)),
        chosen or {},
        tuple(dict.fromkeys(tree.errors)),
        tuple(tree.notes),
        tuple(tree.warnings),
        {need: frozenset(names) for need, names in functions.items()},
        any(vertex.member and vertex.member.reads_workspace for vertex in ordered),
        tree.steps,
    )


def _in_order(vertices: list[Vertex]) -> list[Vertex]:
    """The vertices that have anything to evaluate or report, in order.

    One with errors reads nothing from here on.
    """
    ordered: list[Vertex] = []
    for component in components({vertex: vertex.after for vertex in vertices}):
        if len(component) > 1 or component[0] in component[0].after:
            cycle = _cycle(component)
            for vertex in component:
                vertex.errors.append(cycle)
        ordered += component
    read: set[Vertex] = set()
    kept: list[Vertex] = []
    for vertex in reversed(ordered):
        if vertex.errors:
            vertex.reads.clear()
        if vertex.errors or vertex in read or not _is_idle(vertex):
            kept.append(vertex)
            read.update([target for _, _, target in vertex.reads])
    return kept[::-1]


def _is_idle(vertex: Vertex) -> bool:
    """Whether it does nothing unless it is read."""
    match definition := vertex.definition:
        case Resource():
            return not expressions_of(definition)
        case ChildVariable():
            return definition.argument is None
    return isinstance(definition, CallResult)


def _cycle(component: list[Vertex]) -> Diagnostic:
    named = [vertex for vertex in component if not isinstance(vertex.definition, CallResult)]
    addresses = list(
        dict.fromkeys(vertex.module.address(local_address(vertex.definition)) for vertex in named)
    )
    names = addresses[:_MOST_NAMED_IN_CYCLE]
    if len(addresses) > len(names):
        names.append(f"{len(addresses) - len(names):,} more")
    *others, last = names
    summary = (
        f"{', '.join(others)} and {last} depend on each other" if others else f"{last} depends on itself"
    )
    detail = "Remove one of the references."
    if any(isinstance(vertex.definition, Declaration) for vertex in component):
        detail += " A variable depends on all that its validation rules read."
    first = named[0]
    # An argument is written in the parent.
    module = first.module.parent if isinstance(first.definition, ChildVariable) else None
    where = (module or first.module).place(first.definition.range)
    return Diagnostic(Severity.ERROR, DiagnosticCode.CYCLE, summary, detail, range=where)


def _sources_of(vertex: Vertex) -> list[Vertex]:
    read = [target for _, _, target in vertex.reads]
    return [*read, vertex.call] if vertex.call else read


def _reached(start: list[Vertex]) -> set[Vertex]:
    """These vertices, and all that evaluating them needs."""
    reached, pending = set(start), list(start)
    while pending:
        fresh = [vertex for vertex in _sources_of(pending.pop()) if vertex not in reached]
        reached.update(fresh)
        pending += fresh
    return reached


def _needs(ordered: list[Vertex]) -> dict[Vertex, Need]:
    needs = dict.fromkeys(_reached([vertex for vertex in ordered if _is_rule(vertex)]), Need.CHILD_RULE)
    for vertex in reversed(ordered):
        is_variable = vertex.call is None and isinstance(vertex.definition, Declaration)
        if is_variable or needs.get(vertex) is Need.ROOT_RULE:
            needs[vertex] = Need.ROOT_RULE
            for _, _, target in vertex.reads:
                if isinstance(target.definition, Local):
                    needs[target] = Need.ROOT_RULE
    return needs


def _is_rule(vertex: Vertex) -> bool:
    """Whether the vertex validates a value, or chooses the child that does."""
    match definition := vertex.definition:
        case ChildVariable(declaration=variable):
            refuses_null = variable.required and not variable.nullable
            demanding = variable.type is not DYNAMIC or refuses_null or variable.deprecated is not None
            return definition.argument is not None and demanding
        case Preconditions():
            return vertex.call is not None
        case CallSource():
            return not vertex.errors
    return isinstance(definition, Declaration)
