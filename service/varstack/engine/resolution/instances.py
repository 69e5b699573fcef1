"""The instances of a call, and what they give back to the module that made them."""

from collections.abc import Mapping

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.definitions import ModuleCall
from varstack.engine.module.graph import CallResult, Node
from varstack.engine.resolution.boundary import assemble_result
from varstack.engine.resolution.graph_state import Cell, Column, ConcealedKey, GraphState, Instance
from varstack.engine.resolution.repetition import ANY_INSTANCE, Key, count_instances, instances_of
from varstack.engine.values.interchangeable import is_interchangeable
from varstack.engine.values.value import Value

_STEPS_PER_INSTANCE = 10


def expand(repetitions: Column, before: Mapping[Instance, Value], budget: Budget) -> dict[Instance, Value]:
    """Every instance, with its `each` or `count`: the one from `before`, if that would do as well."""
    instances: dict[Instance, Value] = {}
    for parent, cell in repetitions.items():
        concealed = bool(cell.value.marks)
        budget.charge_steps(_STEPS_PER_INSTANCE * count_instances(cell.value))
        for key, names in instances_of(cell.value):
            instance = (*parent, ConcealedKey(key) if concealed else key)
            earlier = before.get(instance)
            instances[instance] = earlier if earlier and is_interchangeable(earlier, names, budget) else names
    return instances


def placeholders(call: ModuleCall, repetitions: Column) -> dict[Instance, Value]:
    """While Terraform validates, each call has one instance, whose key is unknown."""
    return {(*parent, None): ANY_INSTANCE["count" if call.count else "each"] for parent in repetitions}


def unknown_instances(call: ModuleCall) -> Diagnostic:
    argument = call.count or call.for_each or call.enabled
    summary = f"module.{call.name} is left for Terraform to check"
    detail = (
        "Its instances depend on what is not known here: a resource, or a variable that is unset, "
        "wrong or withheld."
    )
    where = argument.range if argument else call.range
    return Diagnostic(Severity.INFO, DiagnosticCode.DEFERRED, summary, detail, range=where)


def collect_results(
    node: Node, result: CallResult, state: GraphState, before: Column, budget: Budget
) -> dict[Instance, Cell]:
    """`module.NAME` in each instance of the calling module."""
    call, *read = node.reads
    repetitions = state.columns[call.position]
    columns = [(reference.name, state.columns[reference.position]) for reference in read]
    instances = state.instances.get(call.position, {})
    budget.charge_steps((len(instances) + len(repetitions)) * (3 + len(result.outputs)))
    by_parent: dict[Instance, list[tuple[Key, dict[str, Value]]]] = {parent: [] for parent in repetitions}
    for instance in instances:
        key = instance[-1]
        outputs = {name: column[instance].value for name, column in columns}
        by_parent[instance[:-1]].append((key.key if isinstance(key, ConcealedKey) else key, outputs))
    cells: dict[Instance, Cell] = {}
    for parent, children in by_parent.items():
        repetition = repetitions[parent].value
        inputs = (repetition, *(value for _, outputs in children for value in outputs.values()))
        cell, identities = before.get(parent), tuple(map(id, inputs))
        if cell is None or cell.identities != identities:
            cell = Cell(budget.admit(assemble_result(result, repetition, children)), (), inputs, identities)
        cells[parent] = cell
    return cells
