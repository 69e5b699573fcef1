"""The state that is kept while one expression is evaluated."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range
from varstack.engine.evaluation.faults import Fault
from varstack.engine.evaluation.scope import Scope
from varstack.engine.functions.patterns import PatternCache
from varstack.engine.functions.signature import Attempt
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.types import DYNAMIC, Type
from varstack.engine.values.value import Value, string, unknown

Rules = Mapping[type, Callable[["Evaluation", Any], Value]]

_MOST_ERRORS = 20
_FAULT_VALUES = 8


class Evaluation:
    """Evaluates nodes by `rules`, and is the CallContext of the functions that they call.

    An error does not unwind. As in Terraform it is noted in `faults` and an unknown stands in for the
    result, because the branch not taken of a conditional may fail and still lend its type.

    `exposures` counts the concealed values met so far. Whatever happened while it rose may depend on
    one: an unknown or failed result is then concealed, and no error gives its particulars.
    """

    def __init__(
        self, scope: Scope, rules: Rules, template_depth: int = 0, *, may_read_files: bool = True
    ) -> None:
        self._rules = rules
        self.scope = scope
        self.budget = scope.budget
        self.template_depth = template_depth
        self.may_read_files = may_read_files
        self.bindings: dict[str, Value] = {}
        self.faults: list[Fault] = []
        self.exposures = 0

    @property
    def files(self) -> Mapping[str, bytes]:
        return self.scope.files

    @property
    def may_reveal(self) -> bool:
        return self.scope.may_reveal

    @property
    def plan_time(self) -> datetime:
        return self.scope.plan_time

    @property
    def patterns(self) -> PatternCache:
        return self.scope.patterns

    def result(self, expression: Expression) -> Value:
        """The value of a whole expression. Raises DiagnosticError."""
        value = self.value_of(expression)
        if self.faults:
            raise DiagnosticError(*self._diagnostics(self.faults, suggest=True))
        return value

    def value_of(self, node: Expression) -> Value:
        self.budget.charge_steps(1)
        before, faults = self.exposures, len(self.faults)
        value = self._rules[type(node)](self, node)
        if value.marks:
            self.exposures += 1
        elif self.exposures != before and (not value.is_known or len(self.faults) > faults):
            return value.conceal()
        return value

    def string(self, text: str) -> Value:
        """The value of a string or a name that the expression spells out."""
        if (value := self.scope.strings.get(text)) is None:
            self.budget.charge_text(len(text), is_ascii=text.isascii())
            value = self.scope.strings[text] = string(text)
        return value

    def tentatively(self, node: Expression) -> tuple[Value, list[Fault]]:
        """The node's value and its faults, which count only if the caller adds them to `faults`."""
        start = len(self.faults)
        return self.value_of(node), self.take_faults(start)

    def take_faults(self, start: int) -> list[Fault]:
        taken = self.faults[start:]
        del self.faults[start:]
        return taken

    def fail(self, fault: Fault, *operands: Value, result_type: Type = DYNAMIC) -> Value:
        """Note an error in an operation on `operands`, and give the unknown that stands in for its result."""
        self.budget.charge_values(_FAULT_VALUES)
        self.budget.charge_bytes(len(fault.summary) + len(fault.particulars))
        self.faults.append(fault)
        self.exposures += any(operand.concealed for operand in operands)
        return unknown(result_type)

    def converted(self, value: Value, target: Type, role: str, where: Range) -> Value | None:
        """The value as `target`, or None after noting that `role` ("the condition") does not fit."""
        if value.type is target:
            return value
        try:
            return convert(value, target, self.budget)
        except ConversionError as error:
            self.fail(
                Fault(f"{role} has the wrong type", where, error.mismatches[0].describe_within("it")), value
            )
            return None

    def attempt(self, expression: Expression) -> Attempt:
        before = self.exposures
        value, faults = self.tentatively(expression)
        errors = self._diagnostics(faults, suggest=False) if faults else ()
        return Attempt(None if faults else value, errors, self.exposures != before)

    def render(self, template: Expression, variables: Mapping[str, Value], *, may_read_files: bool) -> Value:
        scope = replace(self.scope, names=variables, namespaces={})
        inner = Evaluation(scope, self._rules, self.template_depth + 1, may_read_files=may_read_files)
        try:
            return inner.result(template)
        finally:
            self.exposures += inner.exposures

    def _diagnostics(self, faults: list[Fault], *, suggest: bool) -> tuple[Diagnostic, ...]:
        # Constants are the text of a tfvars file or a stored entry, and so may be secret though unmarked.
        discreet = self.exposures > 0 or not self.scope.functions or self.scope.is_secret
        # A loop repeats its errors, and how often may depend on a concealed value.
        first_at: dict[tuple[str, Range], Fault] = {}
        for fault in faults:
            first_at.setdefault((fault.summary, fault.where), fault)
        told = itertools.islice(first_at.values(), _MOST_ERRORS)
        return tuple(fault.diagnostic(discreet=discreet, suggest=suggest) for fault in told)
