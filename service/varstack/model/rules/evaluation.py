"""Evaluating rules over one pair's final values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity, Source, SourceKind
from varstack.engine.expressions import ValueExpression
from varstack.engine.limits import LimitError
from varstack.engine.module.module import Module
from varstack.engine.resolution.conditions import shown_message
from varstack.engine.resolution.inputs import EphemeralMode, Options
from varstack.engine.resolution.report import Resolution, ResolvedVariable
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.types import BOOL, STRING, describe
from varstack.engine.values.value import UNKNOWN, Value
from varstack.model.rules.rule import PairRules, Rule

_STEPS_PER_RULE = 20


class RuleEvaluator:
    """Evaluates the expressions of a pair's rules, all within one budget."""

    def __init__(self, rules: PairRules, module: Module, resolution: Resolution, options: Options) -> None:
        self.budget = Budget(options.limits)
        self._variables, self._options, self._dialect = resolution.variables, options, module.dialect
        self._environment, self._outputs = rules.environment, {one.name: one.value for one in rules.outputs}

    def read_by(self, rule: Rule) -> list[ResolvedVariable]:
        """The variables of its expression that have a value here, those that are given one first."""
        read = (self._variables[name] for name in rule.expression.variables)
        known = (variable for variable in read if variable.source and not self._is_open(variable))
        return sorted(known, key=lambda variable: not variable.is_assigned)

    def secret_read_by(self, rule: Rule) -> str | None:
        """The name of a secret that its expression reads."""
        reads = [(f"var.{name}", self._variables[name].value) for name in rule.expression.variables]
        reads += [(str(name), self._outputs[rule.outputs[name]]) for name in rule.expression.outputs]
        return next((name for name, value in reads if value.concealed), None)

    def evaluate(self, rule: Rule, expression: ValueExpression) -> Value:
        """Raises DiagnosticError."""
        self.budget.charge_steps(_STEPS_PER_RULE)
        variables = {
            name: variable.value if _is_input(variable) else _visible(rule, variable.value)
            for name in expression.variables
            if not self._is_open(variable := self._variables[name])
        }
        outputs = {name: _visible(rule, self._outputs[rule.outputs[name]]) for name in expression.outputs}
        return expression.evaluate(self.budget, variables, self._environment, outputs, self._dialect)

    def message(self, rule: Rule) -> str:
        """Its `error_message`, or why that isn't shown. Raises LimitError."""
        try:
            message = convert(self.evaluate(rule, rule.message), STRING, self.budget)
        except LimitError:
            raise
        except (DiagnosticError, ConversionError):
            return shown_message(None)
        return shown_message(None if message.is_null else message)

    def about(self, rule: Rule, diagnostic: Diagnostic) -> Diagnostic:
        """The diagnostic with the rule's name and place, and the sources of the values that it read."""
        read = self.read_by(rule)
        sources: list[tuple[str, Source]] = [(one.declaration.name, one.source) for one in read if one.source]
        given = [source for _, source in sources if source.kind is not SourceKind.DEFAULT]
        return replace(
            diagnostic,
            rule=rule.name,
            range=diagnostic.range
            if diagnostic.range and diagnostic.range.file == rule.range.file
            else rule.range,
            variable=sources[0][0] if sources else None,
            source=sources[0][1] if sources else None,
            input_sources=tuple(sources) if len(sources) > 1 and given else (),
        )

    def errors(self, rule: Rule, failure: DiagnosticError) -> list[Diagnostic]:
        """Why a rule could not be evaluated. Only a passed limit is graver than the rule's own failure."""
        severity = Severity.ERROR if isinstance(failure, LimitError) else rule.id.severity
        start = f'the rule "{rule.name}" cannot be evaluated'
        return [
            self.about(rule, replace(problem, severity=severity, summary=f"{start}: {problem.summary}"))
            for problem in failure.diagnostics
        ]

    def _is_open(self, variable: ResolvedVariable) -> bool:
        """Whether its value is for the pipeline to give, or is fixed in a saved plan."""
        declaration, options = variable.declaration, self._options
        return (declaration.name in options.supplied and not variable.is_assigned) or (
            options.ephemeral is EphemeralMode.ONLY and not declaration.ephemeral
        )


class ConditionResults(NamedTuple):
    """The diagnostics of each `condition` that was evaluated over these variables, and the steps taken."""

    by_rule: Mapping[Rule, list[Diagnostic]]
    variables: Mapping[str, ResolvedVariable]
    effort: int = 0

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [diagnostic for diagnostics in self.by_rule.values() for diagnostic in diagnostics]


NO_RESULTS = ConditionResults({}, {})


def check_conditions(
    rules: PairRules,
    module: Module,
    resolution: Resolution,
    options: Options,
    earlier: ConditionResults = NO_RESULTS,
) -> ConditionResults:
    """Evaluate the conditions that apply. An `earlier` result stands if its variables are the same."""
    if not rules.rules:
        return NO_RESULTS
    evaluator, variables, by_rule = (
        RuleEvaluator(rules, module, resolution, options),
        resolution.variables,
        {},
    )
    for rule in rules.applying_to(variables):
        if rule in earlier.by_rule and all(
            variables[name] is earlier.variables[name] for name in rule.variables
        ):
            by_rule[rule] = earlier.by_rule[rule]
        elif options.ephemeral is not EphemeralMode.ONLY or evaluator.read_by(rule):
            try:
                by_rule[rule] = _check(evaluator, rule)
            except DiagnosticError as failure:
                by_rule[rule] = evaluator.errors(rule, failure)
                if isinstance(failure, LimitError):
                    break
    return ConditionResults(by_rule, variables, evaluator.budget.effort)


def deferred(rule: Rule) -> Diagnostic:
    summary = f'the rule "{rule.name}" is deferred'
    detail = "It reads a value that is not known here: one that is unset, wrong, withheld or not published."
    if not rule.reads_secrets:
        detail += " Stored secrets are withheld from it, since the token that synced it may not see them."
    return Diagnostic(
        Severity.INFO, DiagnosticCode.DEFERRED, summary, detail, range=rule.range, rule=rule.name
    )


def _check(evaluator: RuleEvaluator, rule: Rule) -> list[Diagnostic]:
    result = evaluator.evaluate(rule, rule.expression)
    if not result.is_known:
        return [deferred(rule)]
    if result.type is not BOOL or result.is_null:
        summary = (
            f"its condition must be a bool, but it is {'null' if result.is_null else describe(result.type)}"
        )
        detail = "Make it give true or false for every value that it may meet."
        raise DiagnosticError(Diagnostic(Severity.ERROR, DiagnosticCode.INVALID_CONDITION, summary, detail))
    if result.truth:
        return []
    summary = f'the rule "{rule.name}" fails'
    failure = Diagnostic(rule.id.severity, DiagnosticCode.RULE_FAILED, summary, evaluator.message(rule))
    return [evaluator.about(rule, failure)]


def _is_input(variable: ResolvedVariable) -> bool:
    """Whether nothing stored has a part in its value. Only the one who fetches hears of such a value."""
    return all(one.source.kind is not SourceKind.SET for one in variable.stack[: variable.contributors])


def _visible(rule: Rule, value: Value) -> Value:
    return value if rule.reads_secrets or not value.concealed else UNKNOWN.conceal()
