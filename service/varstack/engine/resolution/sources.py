"""Following the calls whose `source` is computed from const variables."""

from collections.abc import Collection

from varstack.engine.module.definitions import CallSource
from varstack.engine.module.module import Module
from varstack.engine.module.static_module import CallPath
from varstack.engine.resolution.graph_state import GraphState
from varstack.engine.resolution.graph_walk import Walker
from varstack.engine.values.types import STRING


def walk_tree(walker: Walker, earlier: GraphState | None = None, changed: Collection[str] = ()) -> GraphState:
    """Walk the graph that the values call for. A child so chosen may compute a source in its turn."""
    module, budget = walker.module, walker.children_budget
    if earlier and not earlier.cut_short:
        state = walker.walk_changes(earlier, changed)
    else:
        state = walker.walk_all(module.graph if walker.options.children else module.relink(None))
    for _ in range(budget.limits.module_depth if state.graph.sources else 0):
        if state.cut_short or (chosen := _chosen(module, state)) == state.graph.chosen:
            break
        graph = module.relink(frozenset(chosen.items()))
        budget.steps_left -= graph.steps // 2
        state = walker.walk_all(graph)
    return state


def _chosen(module: Module, state: GraphState) -> dict[CallPath, str]:
    """The computed source of each call.

    A concealed one is left out, since every place in the child would show it.
    """
    chosen: dict[CallPath, str] = {}
    for position in state.graph.sources:
        node = state.graph.nodes[position]
        values = {cell.value for cell in state.columns.get(position, {}).values() if not cell.value.concealed}
        if len(values) != 1 or not isinstance(node.definition, CallSource):
            continue
        [source], path = values, (*node.module.path, node.definition.name)
        is_text = source.type is STRING and source.is_known and not source.is_null
        if is_text and (folder := module.files.child(node.module.location, ".".join(path), source.text)):
            chosen[path] = folder
    return chosen
