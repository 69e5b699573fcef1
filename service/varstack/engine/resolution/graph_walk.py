"""Evaluating a module's nodes in order: all of them, or only those that a change reaches."""

import heapq
from collections.abc import Collection, Mapping
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.functions.patterns import PatternCache
from varstack.engine.module.constants import find_unservable
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import Check, Local, Output, Resource
from varstack.engine.module.module import Module, Node
from varstack.engine.module.references import terraform_object
from varstack.engine.resolution.conditions import ASSERTION, PRECONDITION, VALIDATION, judge_rules
from varstack.engine.resolution.flow import evaluate_output, judge_resource
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import Judgement, ResolvedVariable
from varstack.engine.values.value import UNKNOWN, Value


def judge_all(
    module: Module, variables: Mapping[str, ResolvedVariable], options: Options, budget: Budget
) -> Judgement:
    judge = _Judge(module, variables, options, budget, Judgement(), ())
    for position, node in enumerate(module.nodes):
        if options.preview or not node.preview_only:
            judge.visit(position, node)
    return judge.judgement


def judge_changes(
    module: Module,
    variables: Mapping[str, ResolvedVariable],
    options: Options,
    budget: Budget,
    earlier: Judgement,
    changed: Collection[str],
    *,
    as_unknown: bool = False,
) -> Judgement:
    """As `judge_all`, given the judgement from before the named variables changed, which is left as it is.

    With `as_unknown`, expressions see those variables as unknown, whatever their values.
    """
    judgement = earlier.copy()
    judge = _Judge(module, variables, options, budget, judgement, changed if as_unknown else ())
    pending = sorted(module.positions[name] for name in changed)
    queued = set(pending)
    while pending:
        node = module.nodes[position := heapq.heappop(pending)]
        if not judge.visit(position, node):
            continue
        for reader in node.readers:
            if reader not in queued and (options.preview or not module.nodes[reader].preview_only):
                queued.add(reader)
                heapq.heappush(pending, reader)
    return judgement


class _Judge:
    """Fills in a judgement. What is wrong becomes unknown, so that one fault gives one error."""

    def __init__(
        self,
        module: Module,
        variables: Mapping[str, ResolvedVariable],
        options: Options,
        budget: Budget,
        judgement: Judgement,
        undecided: Collection[str],
    ) -> None:
        self.judgement = judgement
        self._variables = variables
        self._undecided = undecided
        self._preview = options.preview
        self._supplied = options.supplied
        namespaces = {"var": judgement.variables, "local": judgement.locals}
        self._scope = Scope(
            budget,
            {**module.names, "terraform": terraform_object(options.workspace)},
            namespaces,
            files=module.files,
            dialect=module.dialect,
            may_reveal=options.may_reveal,
            patterns=PatternCache(module.patterns),
        )

    def visit(self, position: int, node: Node) -> bool:
        """Judge the node, and say whether those that read it would now see something else."""
        definition, found, differs = node.definition, list(node.errors), True
        if isinstance(definition, Declaration):
            differs = self._validate(definition, node, found)
        else:
            self._evaluate(definition, found)
        if found:
            self.judgement.findings[position] = tuple(found)
        else:
            self.judgement.findings.pop(position, None)
        return differs

    def _validate(self, declaration: Declaration, node: Node, found: list[Diagnostic]) -> bool:
        if not declaration.validations and not node.readers:
            return False
        name, seen = declaration.name, self.judgement.variables
        variable, before = self._variables[name], seen.get(name)
        awaited = name in self._supplied and not variable.is_assigned
        seen[name] = declaration.unknown() if awaited or name in self._undecided else variable.value
        try:
            found += judge_rules(declaration.validations, VALIDATION, name, self._scope)
        except DiagnosticError as error:
            found += error.diagnostics
        if found:
            found[:] = [replace(each, variable=name, source=variable.source) for each in found]
            if any(each.is_error for each in found):
                seen[name] = declaration.unknown()
        return seen[name] is not before

    def _evaluate(self, definition: Local | Output | Check | Resource, found: list[Diagnostic]) -> None:
        self._forget(definition)
        if found:
            return
        try:
            match definition:
                case Local():
                    self._evaluate_local(definition, found)
                case Output():
                    self._evaluate_output(definition, found)
                case Check():
                    found += judge_rules(
                        definition.assertions, ASSERTION, f"check.{definition.name}", self._scope
                    )
                case Resource():
                    found += judge_resource(definition, self._scope)
        except DiagnosticError as error:
            found += [replace(each, range=each.range or definition.range) for each in error.diagnostics]

    def _forget(self, definition: Local | Output | Check | Resource) -> None:
        if isinstance(definition, Output):
            self.judgement.outputs[definition.name] = UNKNOWN
        elif isinstance(definition, Local):
            self.judgement.locals[definition.name] = UNKNOWN
            if self._preview:
                self.judgement.shown_locals[definition.name] = UNKNOWN

    def _evaluate_local(self, local: Local, found: list[Diagnostic]) -> None:
        value = self.judgement.locals[local.name] = evaluate(local.expression, self._scope)
        if self._preview:
            self.judgement.shown_locals[local.name] = self._shown(
                value, f"local.{local.name}", local.range, found
            )

    def _evaluate_output(self, output: Output, found: list[Diagnostic]) -> None:
        subject = f"output.{output.name}"
        found += judge_rules(output.preconditions, PRECONDITION, subject, self._scope)
        if not any(each.is_error for each in found):
            value = evaluate_output(output, self._scope)
            self.judgement.outputs[output.name] = self._shown(value, subject, output.range, found)

    def _shown(self, value: Value, subject: str, where: Range, found: list[Diagnostic]) -> Value:
        """The value, or unknown if a report cannot hold it. Terraform can, so that is no error."""
        problem = find_unservable(value, self._scope.budget) if value.is_wholly_known else None
        if problem is None:
            return value
        summary = f"{subject} is not shown: {problem.summary}"
        found.append(
            Diagnostic(Severity.INFO, DiagnosticCode.NOT_SHOWN, summary, problem.detail, range=where)
        )
        return UNKNOWN.with_marks(value.deep_marks)
