"""Evaluating one node in one instance, given the values that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from varstack.engine.budget import Budget
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.functions.patterns import PatternCache
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import (
    CallSource,
    CheckBlock,
    Local,
    ModuleCall,
    Output,
    Preconditions,
    Resource,
)
from varstack.engine.module.folder import Folder
from varstack.engine.module.graph import ChildVariable, Node, NodeDefinition
from varstack.engine.module.module import Module
from varstack.engine.module.references import path_object, terraform_object
from varstack.engine.module.static_module import StaticModule
from varstack.engine.resolution.boundary import (
    evaluate_argument,
    evaluate_child_output,
    evaluate_root_output,
    unknown_output,
)
from varstack.engine.resolution.conditions import ASSERTION, PRECONDITION, VALIDATION, evaluate_rules
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.repetition import evaluate_repetition
from varstack.engine.resolution.resources import validate_resource
from varstack.engine.values.value import FALSE, TRUE, UNKNOWN, Value


@dataclass(frozen=True, slots=True)
class _OpenScope:
    """A scope, and its mappings to write to. What an earlier node left in them is never read."""

    scope: Scope
    names: dict[str, Value]
    namespaces: dict[str, dict[str, Value]]


class NodeEvaluator:
    """Spends one budget. What is wrong becomes unknown, so that one fault gives one error."""

    def __init__(self, module: Module, options: Options, budget: Budget) -> None:
        self.budget = budget
        self._module, self._options = module, options
        self._scopes: dict[StaticModule, _OpenScope] = {}
        self._patterns: dict[Folder, PatternCache] = {}

    def evaluate(
        self, node: Node, inputs: Sequence[Value], diagnostics: list[Diagnostic], *, passed: bool = False
    ) -> Value:
        """Evaluate a node.

        `inputs` are the values of its reads, and then a root variable's own, or `each` or `count`.

        With `passed`, a variable's own value has passed before, so the rules that read only that are skipped.
        """
        definition = node.definition
        open_scope = self._scope(node.written_in)
        namespaces = open_scope.namespaces
        for (namespace, name, _), value in zip(node.reads, inputs, strict=False):
            if namespace != "precondition":
                namespaces[namespace][name] = value
            elif value is FALSE:
                return unknown_result(definition)
        if node.repeated:
            open_scope.names["each"] = open_scope.names["count"] = inputs[-1]
        elif node.call is None and isinstance(definition, Declaration):
            namespaces["var"][definition.name] = inputs[-1]
        try:
            return _evaluate(definition, node.call is None, open_scope.scope, diagnostics, passed)
        except DiagnosticError as error:
            diagnostics += [
                replace(diagnostic, range=diagnostic.range or definition.range)
                for diagnostic in error.diagnostics
            ]
            return unknown_result(definition)

    def _scope(self, module: StaticModule) -> _OpenScope:
        if open_scope := self._scopes.get(module):
            return open_scope
        folder = module.folder
        names = {
            **folder.names,
            "path": path_object(module.location),
            "terraform": terraform_object(self._options.workspace),
        }
        if self._module.dialect is Dialect.OPENTOFU:
            names["tofu"] = names["terraform"]
        namespaces = {"var": {}, "local": {}, "module": dict.fromkeys(folder.calls, UNKNOWN)}
        if folder not in self._patterns:
            self._patterns[folder] = PatternCache(folder.patterns)
        scope = Scope(
            self.budget,
            names,
            namespaces,
            files=self._module.files,
            dialect=self._module.dialect,
            may_reveal=self._options.may_reveal,
            patterns=self._patterns[folder],
        )
        open_scope = self._scopes[module] = _OpenScope(scope, names, namespaces)
        return open_scope


def unknown_result(definition: NodeDefinition) -> Value:
    """The unknown that takes the place of a node that has no usable value."""
    match definition:
        case (Declaration() as variable) | ChildVariable(declaration=variable):
            return variable.unknown()
        case Output():
            return unknown_output(definition)
        case Preconditions():
            return FALSE
    return UNKNOWN


def _evaluate(
    definition: NodeDefinition, in_root: bool, scope: Scope, diagnostics: list[Diagnostic], passed: bool
) -> Value:
    match definition:
        case ChildVariable():
            return evaluate_argument(definition, scope, diagnostics)
        case Declaration(name=name):
            rules = [rule for rule in definition.validations if not (passed and rule.only_variable == name)]
            diagnostics += evaluate_rules(rules, VALIDATION, name if in_root else f"var.{name}", scope)
            failed = diagnostics and any(each.is_error for each in diagnostics)
            return definition.unknown() if failed else scope.namespaces["var"][name]
        case Local() | CallSource():
            return evaluate(definition.expression, scope)
        case Output():
            return (evaluate_root_output if in_root else evaluate_child_output)(definition, scope)
        case ModuleCall():
            return evaluate_repetition(definition, f"module.{definition.name}", scope)
        case Preconditions():
            diagnostics += evaluate_rules(definition.rules, PRECONDITION, f"output.{definition.name}", scope)
            return FALSE if any(diagnostic.is_error for diagnostic in diagnostics) else TRUE
        case CheckBlock():
            diagnostics += evaluate_rules(definition.assertions, ASSERTION, f"check.{definition.name}", scope)
        case Resource():
            diagnostics += validate_resource(definition, scope)
    return UNKNOWN
