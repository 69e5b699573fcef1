"""A rule: what it demands of final values, and the pairs that it covers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from varstack.engine.diagnostics import Range, Severity
from varstack.engine.expressions import OutputName, ValueExpression
from varstack.engine.resolution.inputs import OutputValue


class RuleKind(StrEnum):
    """The argument that holds a rule's expression. All but a condition compare pairs with each other."""

    CONDITION = auto()
    UNIQUE = auto()
    DISJOINT = auto()


class RuleId(NamedTuple):
    """What a rule demands, whatever its wording. `managed_by` is its repository, or None for an admin's."""

    managed_by: str | None
    name: str
    kind: RuleKind
    severity: Severity


@dataclass(frozen=True, slots=True)
class Rule:
    """One `rule` block. `range` is that of its expression, and `text` the whole block.

    `variables` and `outputs` are all that its expression and its message read. `outputs` gives, for each as
    it is written, its name in the service. Without `reads_secrets`, a stored secret is unknown to it.
    """

    id: RuleId
    text: str = field(repr=False)
    range: Range
    prefix: str | None
    environments: tuple[str, ...] = field(compare=False)
    modules: tuple[str, ...] = field(compare=False)
    expression: ValueExpression = field(compare=False, repr=False)
    message: ValueExpression = field(compare=False, repr=False)
    variables: frozenset[str] = field(compare=False)
    outputs: Mapping[OutputName, OutputName] = field(compare=False)
    reads_secrets: bool = True

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def name(self) -> str:
        return self.id.name

    @property
    def reads_environment(self) -> bool:
        return self.expression.reads_environment or self.message.reads_environment


class PairRules(NamedTuple):
    """Some rules that cover a pair, with what they read besides its variables."""

    rules: tuple[Rule, ...] = ()
    environment: str | None = None
    outputs: tuple[OutputValue, ...] = ()

    @property
    def missing_outputs(self) -> set[OutputName]:
        return {output.name for output in self.outputs if output.problem and output.problem.is_error}

    def applying_to(self, variables: Collection[str]) -> list[Rule]:
        """Those for which there is every name that they read."""
        missing = self.missing_outputs
        return [
            rule
            for rule in self.rules
            if all(map(variables.__contains__, rule.variables))
            and not (missing and missing.intersection(rule.outputs.values()))
        ]

    def narrowed_to(self, variables: Collection[str]) -> "PairRules":
        """Without what sets this pair apart from others, unless a rule over these variables reads it."""
        if (self.environment or self.outputs) and not any(
            rule.reads_environment or rule.outputs for rule in self.applying_to(variables)
        ):
            return PairRules(self.rules)
        return self


NO_RULES = PairRules()
