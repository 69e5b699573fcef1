"""A module in an environment: the stored layers that apply, resolved and validated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from varstack.engine.diagnostics import Diagnostic, Source
from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import NO_INPUTS, EphemeralMode, Inputs, Options, Stored
from varstack.engine.resolution.report import Resolution
from varstack.engine.resolution.resolver import resolve
from varstack.engine.resolution.unknown_pass import with_unknown
from varstack.lazy import cached_property
from varstack.model.environments.environment import Policy
from varstack.model.resolution.policy import default_errors, under_policy
from varstack.model.resolution.warnings import orphan_warnings, precedence_warnings
from varstack.model.rules.evaluation import ConditionResults, check_conditions
from varstack.model.rules.rule import PairRules
from varstack.model.sets.entries import Entry
from varstack.model.sets.variable_set import VariableSet


@dataclass(frozen=True, slots=True)
class ValidationResult:
    """A resolution, with its diagnostics as varstack gives them: its own warnings added, under the policy."""

    resolution: Resolution
    diagnostics: tuple[Diagnostic, ...]

    @property
    def valid(self) -> bool:
        return not any(diagnostic.is_error for diagnostic in self.diagnostics)


@dataclass(frozen=True)
class ResolvedModule:
    """A module resolved from stored values. `baseline` is the engine's resolution, with no request's inputs.

    It holds nothing that a request supplied, unless `module` came inline.
    `steps` are at least those that it would take with no work reused.
    """

    module: Module
    sets: Sequence[VariableSet]
    stored: Stored
    policy: Policy
    options: Options
    baseline: Resolution
    orphans: frozenset[str]
    never_declared: tuple[Diagnostic, ...]
    steps: int
    conditions: PairRules

    @cached_property
    def condition_results(self) -> ConditionResults:
        return check_conditions(self.conditions, self.module, self.baseline, self.options)

    @cached_property
    def result(self) -> ValidationResult:
        """The result for the stored values alone."""
        return self._validate(self.baseline)

    @property
    def is_cacheable(self) -> bool:
        """Whether its result may be cached. One that reads the clock can change with no write."""
        return not self.module.reads_clock(preview=self.options.preview)

    def validate_with(self, inputs: Inputs, stored: Stored | None = None) -> ValidationResult:
        """The result with a request's inputs. `stored` replaces the stored values once secrets are read."""
        if not inputs and stored is None:
            return self.result
        return self._validate(
            resolve(self.module, stored or self.stored, inputs, self.options, self.baseline)
        )

    def in_workspace(self, workspace: str) -> "ResolvedModule":
        if not self.module.reads_workspace or workspace == self.options.workspace:
            return self
        options = replace(self.options, workspace=workspace)
        baseline = resolve(self.module, self.stored, NO_INPUTS, options, self.baseline)
        return replace(self, options=options, baseline=baseline)

    def entry(self, variable: str, source: Source) -> Entry:
        """The entry behind a source of the kind `set`."""
        place = (source.environment, source.name)
        return next(
            variable_set
            for variable_set in self.sets
            if (variable_set.environment, variable_set.name) == place
        ).entries[variable]

    def _validate(self, resolution: Resolution) -> ValidationResult:
        conditions = self.condition_results
        if resolution is not self.baseline:
            conditions = check_conditions(self.conditions, self.module, resolution, self.options, conditions)
        diagnostics = (
            *resolution.diagnostics,
            *conditions.diagnostics,
            *default_errors(resolution, self.policy, self.options),
            *precedence_warnings(resolution, self.baseline),
            *orphan_warnings(resolution, self.orphans),
            *self.never_declared,
        )
        if self.options.ephemeral is EphemeralMode.ONLY:
            diagnostics = _concerning_ephemerals(diagnostics, resolution)
        return ValidationResult(resolution, under_policy(diagnostics, self.policy))


def _concerning_ephemerals(
    diagnostics: Iterable[Diagnostic], resolution: Resolution
) -> tuple[Diagnostic, ...]:
    """The diagnostics that matter to a saved plan: of ephemeral variables, or errors of no variable.

    The plan's values may not be today's, so a validation that reads another variable is deferred.
    """
    ephemeral = {name for name, variable in resolution.variables.items() if variable.declaration.ephemeral}
    fixed = resolution.variables.keys() - ephemeral
    return tuple(
        diagnostic
        for diagnostic in dict.fromkeys(with_unknown(diagnostics, resolution, fixed))
        if diagnostic.variable in ephemeral or (diagnostic.is_error and diagnostic.variable not in fixed)
    )
