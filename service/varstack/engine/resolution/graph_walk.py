"""Evaluating a graph's nodes in order: all of them, or only those that a change reaches."""

import heapq
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.module.constants import find_unservable
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import Local, ModuleCall, Output
from varstack.engine.module.graph import CallResult, Graph, Need, Node, local_address
from varstack.engine.module.module import Module
from varstack.engine.resolution.addressing import addressed_findings
from varstack.engine.resolution.graph_state import ROOT, Cell, Column, GraphState, Instance
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.node_evaluation import NodeEvaluator
from varstack.engine.resolution.node_visit import (
    NO_CELLS,
    evaluate_column,
    limit_instances,
    make_instances,
    note_unknown_instances,
    unknown_column,
)
from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.value import UNKNOWN, Value
from varstack.lazy import cached_property


@dataclass
class Walker:
    """Walks a module's graphs for one resolution.

    The children have a budget of their own, so that the root is judged alike with and without them.
    With `validating`, it makes Terraform's pass before a plan, in which no variable is known.
    """

    module: Module
    variables: Mapping[str, ResolvedVariable]
    options: Options
    budget: Budget
    validating: bool = False

    def __post_init__(self) -> None:
        self.children_budget = Budget(self.options.limits)
        self._last_need = Need.PREVIEW if self.options.preview else Need.CHILD_RULE

    def walk_all(self, graph: Graph) -> GraphState:
        state, part = GraphState(graph), self.options.part
        for position in sorted(part.positions) if part else range(len(graph.nodes)):
            if (node := graph.nodes[position]).need <= self._last_need:
                self._visit(state, position, node, ())
        return state

    def walk_changes(
        self, earlier: GraphState, changed: Collection[str], *, as_unknown: bool = False
    ) -> GraphState:
        """As `walk_all`, given the state from before the named variables changed, which is left as it is.

        With `as_unknown`, expressions see those variables as unknown, whatever their values.
        """
        state, nodes, part = earlier.copy(), earlier.graph.nodes, self.options.part
        pending = sorted(earlier.graph.positions[name] for name in changed)
        queued = set(pending)
        while pending:
            node = nodes[position := heapq.heappop(pending)]
            if part and position not in part.positions:
                continue
            if not self._visit(state, position, node, changed if as_unknown else ()):
                continue
            for reader in node.readers:
                if reader not in queued and nodes[reader].need <= self._last_need:
                    queued.add(reader)
                    heapq.heappush(pending, reader)
        return state

    @cached_property
    def _root_evaluator(self) -> NodeEvaluator:
        return NodeEvaluator(self.module, self.options, self.budget)

    @cached_property
    def _children_evaluator(self) -> NodeEvaluator:
        return NodeEvaluator(self.module, self.options, self.children_budget)

    def _visit(self, state: GraphState, position: int, node: Node, undecided: Collection[str]) -> bool:
        """Evaluate the node, and say whether those that read it would now see something else."""
        definition, diagnostics = node.definition, list(node.errors)
        if node.call is not None or isinstance(definition, CallResult) or position in state.graph.children:
            differs = self._visit_for_children(state, position, node, diagnostics)
        elif isinstance(definition, Declaration):
            if not definition.validations and not node.readers:
                return False
            differs = self._visit_variable(
                state, position, node, definition, definition.name in undecided, diagnostics
            )
        elif node.need is Need.CHILD_RULE and not self.options.preview:
            differs = self._visit_for_children(state, position, node, diagnostics)
        else:
            differs = self._visit_in_root(state, position, node, diagnostics)
        if diagnostics:
            state.findings[position] = tuple(diagnostics)
        else:
            state.findings.pop(position, None)
        return differs

    def _visit_variable(
        self,
        state: GraphState,
        position: int,
        node: Node,
        declaration: Declaration,
        undecided: bool,
        diagnostics: list[Diagnostic],
    ) -> bool:
        name = declaration.name
        if self.validating:
            value, source = declaration.unknown(), None
        else:
            variable = self.variables[name]
            awaited = undecided or (name in self.options.supplied and not variable.is_assigned)
            value, source = declaration.unknown() if awaited else variable.value, variable.source
        before = state.columns.get(position)
        if declaration.validations and (self.options.validations or self.validating) and not diagnostics:
            passed = before is not None and before[ROOT].value is value and position not in state.findings
            if (part := self.options.part) and part.was_valid:
                passed = passed or position in part.unreached
            inputs = [state.columns[read.position][ROOT].value for read in node.reads]
            value = self._root_evaluator.evaluate(node, [*inputs, value], diagnostics, passed=passed)
        diagnostics[:] = [replace(diagnostic, variable=name, source=source) for diagnostic in diagnostics]
        state.columns[position] = {ROOT: Cell(value)}
        return before is None or before[ROOT].value is not value

    def _visit_in_root(
        self, state: GraphState, position: int, node: Node, diagnostics: list[Diagnostic]
    ) -> bool:
        definition, value = node.definition, UNKNOWN
        if not diagnostics:
            inputs = [state.columns[read.position][ROOT].value for read in node.reads]
            value = self._root_evaluator.evaluate(node, inputs, diagnostics)
            if diagnostics and node.need is Need.CHILD_RULE:
                diagnostics[:] = addressed_findings(
                    state.graph, position, {ROOT: Cell(value, tuple(diagnostics))}
                )
        state.columns[position] = {ROOT: Cell(value)}
        if self.options.preview and not self.validating and isinstance(definition, Local | Output):
            shown = state.locals if isinstance(definition, Local) else state.outputs
            shown[definition.name] = self._shown(value, definition, diagnostics)
        return True

    def _shown(self, value: Value, definition: Local | Output, diagnostics: list[Diagnostic]) -> Value:
        """The value, or unknown if a report cannot hold it. Terraform can, so that is no error."""
        try:
            problem = find_unservable(value, self.budget) if value.is_wholly_known else None
        except DiagnosticError as error:
            diagnostics += [replace(diagnostic, range=definition.range) for diagnostic in error.diagnostics]
            return UNKNOWN
        if problem is None:
            return value
        summary = f"{local_address(definition)} is not shown: {problem.summary}"
        code = DiagnosticCode.NOT_SHOWN
        diagnostics.append(Diagnostic(Severity.INFO, code, summary, problem.detail, range=definition.range))
        return UNKNOWN.with_marks(value.deep_marks)

    def _visit_for_children(
        self, state: GraphState, position: int, node: Node, diagnostics: list[Diagnostic]
    ) -> bool:
        before = state.columns.get(position, NO_CELLS)
        if diagnostics or state.cut_short:
            state.columns[position] = (
                NO_CELLS if state.cut_short and node.call is not None else unknown_column(node, state)
            )
            return True
        budget = self.children_budget
        had_most = 2 * budget.effort < budget.limits.evaluation_steps
        try:
            cells = evaluate_column(node, state, before, self._children_evaluator, validating=self.validating)
            expanded = self._expand(state, position, node, cells, diagnostics)
        except DiagnosticError as error:
            cells, expanded = unknown_column(node, state), True
            state.instances.pop(position, None)
            diagnostics[:] = _about_all(state.graph, position, error.diagnostics[0])
        state.columns[position] = cells
        if any(cell.diagnostics for cell in cells.values()):
            diagnostics += addressed_findings(state.graph, position, cells)
        # A limit is the module's own fault only where a `count` or a `for_each` spends the budget.
        if diagnostics and not (node.makes_instances and (had_most or not budget.is_spent)):
            diagnostics[:] = map(_limit_as_warning, diagnostics)
        if budget.is_spent:
            state.cut_short = (diagnostics.pop(),)
        return expanded or _differ(before, cells)

    def _expand(
        self,
        state: GraphState,
        position: int,
        node: Node,
        cells: dict[Instance, Cell],
        diagnostics: list[Diagnostic],
    ) -> bool:
        """For a call, make its instances, and say whether they changed."""
        call, budget = node.definition, self.children_budget
        if not isinstance(call, ModuleCall) or position not in state.graph.children:
            return False
        if not self.validating:
            note_unknown_instances(call, cells)
            if too_many := limit_instances(call, cells, budget):
                diagnostics += _about_all(state.graph, position, too_many)
        return make_instances(call, position, cells, state, budget, validating=self.validating)


def _limit_as_warning(diagnostic: Diagnostic) -> Diagnostic:
    """A passed limit as a warning, since varstack's own limits must not stop a pipeline that Terraform would
    plan.
    """
    if diagnostic.code is not DiagnosticCode.LIMIT_EXCEEDED:
        return diagnostic
    return replace(
        diagnostic,
        severity=Severity.WARNING,
        code=DiagnosticCode.CHILD_NOT_CHECKED,
        summary=f"some rules of the child modules were not checked: {diagnostic.summary}",
    )


def _about_all(graph: Graph, position: int, error: Diagnostic) -> list[Diagnostic]:
    """An error that concerns no one instance."""
    node = graph.nodes[position]
    cell = Cell(UNKNOWN, (replace(error, range=error.range or node.definition.range),))
    return addressed_findings(graph, position, {(None,) * len(node.module.path): cell})


def _differ(before: Column, after: Column) -> bool:
    if len(before) != len(after):
        return True
    return any((old := before.get(key)) is None or old.value is not cell.value for key, cell in after.items())
