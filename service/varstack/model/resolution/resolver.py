"""The resolver: it turns a pair's stored inputs into final values and diagnostics, and counts the work."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from functools import partial

from varstack.engine.module.module import Module
from varstack.engine.module.parts import Part
from varstack.engine.resolution.inputs import NO_INPUTS, Assignment, Options
from varstack.engine.resolution.resolver import resolve
from varstack.model.dependencies import Fingerprint, InputReader, PairInputs
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import matches
from varstack.model.resolution.never_declared import never_declared
from varstack.model.resolution.resolved_module import ResolvedModule, ValidationResult
from varstack.model.secrets.references import reference_errors
from varstack.model.sets.layering import stored_values
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State

# What a resolution takes outside its budget, beside a step for each variable and each stored entry.
_STEPS_PER_RESOLUTION = 100


class Resolver:
    """Resolves pairs in one state, for one request.

    Each resolution has a whole budget, and reuses the work of the last one of the same version. `effort` is
    the steps of them all, which the caller holds against the limit `check_steps`.
    """

    def __init__(self, state: State, options: Options) -> None:
        self.state = state
        self.reader = InputReader(state)
        self.effort = 0
        self._options = options
        self._modules: dict[ModuleVersion, Module] = {}
        self._last: dict[tuple[ModuleVersion, Part | None], ResolvedModule] = {}
        self._pair_options: dict[Hashable, Options] = {}
        self._narrowed: dict[tuple[VariableSet, int], Sequence[Assignment]] = {}

    def version(self, environment: Environment, module: str) -> ModuleVersion:
        return self.state.require_module_version(module, environment.version_of(module))

    def module(self, version: ModuleVersion) -> Module:
        return self._modules.get(version) or self._modules.setdefault(version, self.state.module(version))

    def inputs(self, environment: Environment, module: str) -> PairInputs:
        self._options.limits.pause()
        return self.reader.read(environment, self.version(environment, module))

    def resolve_pair(self, environment: Environment, module: str) -> ResolvedModule:
        return self.resolve(self.inputs(environment, module))

    def resolve_for_fetch(
        self,
        environment: Environment | None,
        version: ModuleVersion,
        module: Module,
        workspace: str | None = None,
        earlier: ResolvedModule | None = None,
    ) -> ResolvedModule:
        """Resolve the module that a request chose, without assuming that a pipeline supplies anything.

        `workspace` beats the environment's. The work of an `earlier` resolution of this module is reused.
        """
        fingerprint, sets, scope = self.reader.read(environment, version)
        # Files that come with no environment stand for a fresh working folder.
        usual = fingerprint.values.workspace if environment or version.version else "default"
        values = fingerprint.values._replace(workspace=workspace or usual, supplied=frozenset())
        self._modules[version] = module
        if earlier and earlier.module is module:
            self._last[version, None] = earlier
        return self.resolve(PairInputs(fingerprint._replace(values=values), sets, scope))

    def resolve(
        self, inputs: PairInputs, part: Part | None = None, *, declared_only: bool = False
    ) -> ResolvedModule:
        """Resolve a pair. With a `part`, or `declared_only`, it is as if no other name were stored."""
        fingerprint, sets, scope = inputs
        version, state = fingerprint.version, self.state
        module = self.module(version)
        variables = part.variables if part else module.variables
        if not (part or declared_only):
            stored = stored_values(sets, scope)
        elif scope:
            stored = stored_values(sets, scope, partial(_assignments_of, inputs.with_reads(variables)))
        else:
            stored = stored_values(sets, None, lambda layer: self._assignments(layer, variables))
        options, last = self._options_for(fingerprint, module, part), self._last.get((version, part))
        baseline = resolve(module, stored, NO_INPUTS, options, last.baseline if last else None)
        steps = baseline.effort + (last.steps if last else 0)
        # Work that is reused is not charged, so this might pass where a fresh resolution would not.
        if last and steps > options.limits.evaluation_steps and last.baseline.reusable and baseline.reusable:
            baseline = resolve(module, stored, NO_INPUTS, options)
            steps = baseline.effort
        unused = baseline.unused
        orphans = state.declared_earlier(version, {item.name for item in unused}) if unused else frozenset()
        refused = tuple(never_declared(state, sets, unused, variables)) if fingerprint.undeclared else ()
        resolved = self._last[version, part] = ResolvedModule(
            module,
            sets,
            stored,
            fingerprint.policy,
            options,
            baseline,
            orphans,
            refused,
            steps,
            fingerprint.conditions,
        )
        entries = len(stored.fallback) + len(stored.automatic) + len(stored.normal) + len(stored.enforced)
        self.effort += baseline.effort + _STEPS_PER_RESOLUTION + len(variables) + entries
        return resolved

    def validate(self, resolved: ResolvedModule) -> ValidationResult:
        """Its own result, with an error for each secret reference that a fetch would be refused for."""
        result, errors = resolved.result, tuple(reference_errors(self.state, resolved))
        self.effort += resolved.condition_results.effort
        return ValidationResult(result.resolution, result.diagnostics + errors) if errors else result

    def status(self, resolved: ResolvedModule) -> ValidationResult:
        """As `validate`, with a warning for each stored name that no module has ever declared."""
        result, unused = self.validate(resolved), () if resolved.never_declared else resolved.baseline.unused
        warnings = never_declared(self.state, resolved.sets, unused, resolved.module.variables)
        return ValidationResult(result.resolution, (*result.diagnostics, *warnings))

    def share_work_with(self, other: "Resolver") -> None:
        """Reuse the work of a resolver whose state is much like this one. Their efforts stay apart."""
        self._modules, self._last = other._modules, other._last
        self._pair_options, self._narrowed = other._pair_options, other._narrowed

    def _options_for(self, fingerprint: Fingerprint, module: Module, part: Part | None) -> Options:
        version, _, (_, _, workspace, globs), _, _ = fingerprint
        key = (version, workspace, globs, part)
        if (options := self._pair_options.get(key)) is None:
            options = self._pair_options[key] = replace(
                self._options,
                supplied=frozenset(
                    name for name in (module.variables if globs else ()) if matches(globs, name)
                ),
                part=part,
                workspace=workspace if module.reads_workspace else None,
                module_name=str(version) if version.version else self._options.module_name,
                # A module with no version came inline, so the request has already paid for loading it.
                steps_spent=self._options.steps_spent if version.version else module.loading_steps,
            )
        return options

    def _assignments(self, layer: VariableSet, names: Collection[str]) -> Sequence[Assignment]:
        # The names are those of a module or a part that this resolver keeps alive.
        key = (layer, id(names))
        if (narrowed := self._narrowed.get(key)) is None:
            narrowed = _assignments_of(names, layer)
            if len(narrowed) < len(layer.entries):
                self._narrowed[key] = narrowed
        return narrowed


def _assignments_of(names: Collection[str], layer: VariableSet) -> list[Assignment]:
    return [assignment for assignment in layer.assignments if assignment.name in names]
