"""Evaluating one node in every instance of its module, but only where what it reads has changed."""

from collections.abc import Mapping
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import ModuleCall
from varstack.engine.module.graph import CallResult, ChildVariable, Node
from varstack.engine.resolution.boundary import unplanned_result
from varstack.engine.resolution.graph_state import ONLY_ROOT, Cell, Column, GraphState, Instance
from varstack.engine.resolution.instances import collect_results, expand, placeholders, unknown_instances
from varstack.engine.resolution.node_evaluation import NodeEvaluator, unknown_result
from varstack.engine.resolution.repetition import count_instances
from varstack.engine.values.interchangeable import is_interchangeable
from varstack.engine.values.value import UNKNOWN, Value

_STEPS_PER_EVALUATION = 4
NO_CELLS: Column = {}


def instances_for(node: Node, state: GraphState) -> Mapping[Instance, Value]:
    return ONLY_ROOT if node.call is None else state.instances.get(node.call, {})


def unknown_column(node: Node, state: GraphState) -> dict[Instance, Cell]:
    return dict.fromkeys(instances_for(node, state), Cell(unknown_result(node.definition)))


def evaluate_column(
    node: Node, state: GraphState, before: Column, evaluator: NodeEvaluator, *, validating: bool
) -> dict[Instance, Cell]:
    """Evaluate a node in each instance.

    Those that read the very same values share one cell. Raises LimitError.

    While Terraform is `validating`, expressions see every variable and every output as unknown.
    """
    definition, budget = node.definition, evaluator.budget
    instances = instances_for(node, state)
    if isinstance(definition, CallResult):
        if validating:
            return dict.fromkeys(instances, Cell(unplanned_result(definition)))
        return collect_results(node, definition, state, before, budget)
    columns = [state.columns[read.position] for read in node.reads]
    budget.charge_steps(len(instances) * (1 + len(columns) // 2))
    in_parent = isinstance(definition, ChildVariable)
    hidden = validating and _is_read_as_variable(node)
    shared: dict[tuple[int, ...], Cell] = {}
    cells: dict[Instance, Cell] = {}
    for instance, names in instances.items():
        at = instance[:-1] if in_parent else instance
        inputs = [column[at].value for column in columns]
        if node.repeated:
            inputs.append(names)
        identities = tuple(map(id, inputs))
        earlier = before.get(instance)
        if earlier and earlier.identities == identities:
            cells[instance] = earlier
            continue
        if (cell := shared.get(identities)) is None:
            budget.charge_steps(_STEPS_PER_EVALUATION)
            diagnostics: list[Diagnostic] = []
            value = evaluator.evaluate(node, inputs, diagnostics)
            if diagnostics and budget.is_spent:
                raise DiagnosticError(diagnostics[-1])
            if hidden:
                value = unknown_result(definition)
            cell = shared[identities] = Cell(value, tuple(diagnostics), tuple(inputs), identities)
        # What reads an equal value need not be evaluated again.
        if earlier and is_interchangeable(earlier.value, cell.value, budget):
            cell = cell._replace(value=earlier.value)
        cells[instance] = cell
    return cells


def _is_read_as_variable(node: Node) -> bool:
    definition = node.definition
    if isinstance(definition, ChildVariable):
        return not definition.declaration.validations
    return isinstance(definition, Declaration)


def limit_instances(call: ModuleCall, cells: dict[Instance, Cell], budget: Budget) -> Diagnostic | None:
    """The error if the call has too many instances in all. It then has none."""
    if sum(count_instances(cell.value) for cell in cells.values()) <= budget.limits.module_instances:
        return None
    argument = call.count or call.for_each
    summary, where = f"module.{call.name} has too many instances", argument.range if argument else call.range
    cells.update(dict.fromkeys(cells, Cell(UNKNOWN)))
    [error] = budget.limits.exceeded("module_instances", summary, where).diagnostics
    return replace(error, detail=f"{error.detail} It counts them in all instances of the calling module.")


def make_instances(
    call: ModuleCall, position: int, cells: Column, state: GraphState, budget: Budget, *, validating: bool
) -> bool:
    """Record the instances that the cells ask for, and say whether they differ from those before."""
    before = state.instances.get(position, {})
    made = placeholders(call, cells) if validating else expand(cells, before, budget)
    state.instances[position] = made
    return len(made) != len(before) or any(before.get(key) is not names for key, names in made.items())


def note_unknown_instances(call: ModuleCall, cells: dict[Instance, Cell]) -> None:
    for instance, cell in cells.items():
        if not cell.value.is_known and not cell.diagnostics:
            cells[instance] = cell._replace(diagnostics=(unknown_instances(call),))
