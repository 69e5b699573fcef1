"""A module in an environment: the stored layers that apply, resolved and judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Source
from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import NO_INPUTS, EphemeralMode, Inputs, Options, Stored
from varstack.engine.resolution.report import Resolution
from varstack.engine.resolution.resolver import resolve
from varstack.lazy import cached_property
from varstack.model.environments.environment import Environment, Policy
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.never_declared import never_declared
from varstack.model.resolution.policy import default_errors, under_policy
from varstack.model.resolution.saved_plans import concerning_ephemerals
from varstack.model.resolution.warnings import orphan_warnings, precedence_warnings
from varstack.model.sets.entries import Entry
from varstack.model.sets.layering import applying_to, layers, stored_values
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State


@dataclass(frozen=True, slots=True)
class Verdict:
    """A resolution, with its diagnostics as varstack gives them: its own warnings added, under the policy."""

    resolution: Resolution
    diagnostics: tuple[Diagnostic, ...]

    @property
    def valid(self) -> bool:
        return not any(diagnostic.is_error for diagnostic in self.diagnostics)


@dataclass(frozen=True)
class ResolvedModule:
    """Holds nothing that a request supplied, unless `module` came inline. `baseline` has no inputs.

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

    @cached_property
    def verdict(self) -> Verdict:
        """On the stored values alone."""
        return self._judge(self.baseline)

    @property
    def lasts(self) -> bool:
        """Whether its verdict may be kept. One that reads the clock can change with no write."""
        return not self.module.reads_clock(preview=self.options.preview)

    def verdict_with(self, inputs: Inputs, stored: Stored | None = None) -> Verdict:
        """`stored` stands in for the stored values, as when secrets were read."""
        if not inputs and stored is None:
            return self.verdict
        return self._judge(resolve(self.module, stored or self.stored, inputs, self.options, self.baseline))

    def in_workspace(self, workspace: str) -> "ResolvedModule":
        if not self.module.reads_workspace or workspace == self.options.workspace:
            return self
        options = replace(self.options, workspace=workspace)
        baseline = resolve(self.module, self.stored, NO_INPUTS, options, self.baseline)
        return replace(self, options=options, baseline=baseline)

    def entry(self, variable: str, source: Source) -> Entry:
        """The entry behind a source of the kind `set`."""
        place = (source.environment, source.name)
        return next(found for found in self.sets if (found.environment, found.name) == place).entries[
            variable
        ]

    def _judge(self, resolution: Resolution) -> Verdict:
        diagnostics = (
            *resolution.diagnostics,
            *default_errors(resolution, self.policy, self.options),
            *precedence_warnings(resolution, self.baseline),
            *orphan_warnings(resolution, self.orphans),
            *self.never_declared,
        )
        if self.options.ephemeral is EphemeralMode.ONLY:
            diagnostics = concerning_ephemerals(diagnostics, resolution)
        return Verdict(resolution, under_policy(diagnostics, self.policy))


def resolve_module(
    state: State,
    environment: Environment | None,
    version: ModuleVersion,
    module: Module,
    options: Options,
    like: ResolvedModule | None = None,
    workspace: str | None = None,
) -> ResolvedModule:
    """`like` is the same module with the same options elsewhere or earlier, whose work may be reused."""
    options = options_for(version, module, options, workspace or _workspace(environment, version))
    sets = applying_to(version.module, layers(state, environment.name)) if environment else []
    policy = environment.settings.policy if environment else Policy()
    return resolve_sets(state, version, module, sets, stored_values(sets), policy, options, like)


def options_for(version: ModuleVersion, module: Module, options: Options, workspace: str | None) -> Options:
    workspace = workspace if module.reads_workspace else None
    if version.version:
        return replace(options, workspace=workspace, module_name=str(version))
    # A module with no version came inline, so the request has already paid for loading it.
    return replace(options, workspace=workspace, steps_spent=module.loading_steps)


def resolve_sets(
    state: State,
    version: ModuleVersion,
    module: Module,
    sets: Sequence[VariableSet],
    stored: Stored,
    policy: Policy,
    options: Options,
    like: ResolvedModule | None,
) -> ResolvedModule:
    baseline = resolve(module, stored, NO_INPUTS, options, like.baseline if like else None)
    steps = baseline.effort + (like.steps if like else 0)
    # Work that is reused is not charged, so this might pass where a fresh resolution would not.
    if like and steps > options.limits.evaluation_steps and like.baseline.reusable and baseline.reusable:
        baseline = resolve(module, stored, NO_INPUTS, options)
        steps = baseline.effort
    unused = {assignment.name for assignment in baseline.unused}
    orphans = state.declared_earlier(version, unused) if unused else frozenset()
    # Only a status warns of these. A fetch has them where they are errors.
    refuses = DiagnosticCode.NEVER_DECLARED in policy.errors
    strays = tuple(never_declared(state, sets, baseline.unused, module.variables)) if refuses else ()
    return ResolvedModule(module, sets, stored, policy, options, baseline, orphans, strays, steps)


def _workspace(environment: Environment | None, version: ModuleVersion) -> str | None:
    """Files that come with no environment stand for a fresh working folder."""
    if environment:
        return environment.settings.workspace
    return None if version.version else "default"
