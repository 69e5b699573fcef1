"""Judging many environments' modules for one request, and counting the work."""

from dataclasses import replace

from varstack.engine.resolution.inputs import Options
from varstack.model.environments.environment import Environment
from varstack.model.environments.supplied import supplied_globs
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import matches
from varstack.model.resolution.basis import Basis, basis_of
from varstack.model.resolution.never_declared import never_declared
from varstack.model.resolution.resolved_module import ResolvedModule, Verdict, resolve_module
from varstack.model.secrets.references import reference_errors
from varstack.model.sets.layering import layers
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State

# What a resolution takes outside its budget, beside a step for each variable and each stored entry.
_STEPS_PER_RESOLUTION = 100


class BatchResolver:
    """Each resolution reuses the work of the last one like it, and has a whole budget.

    `effort` is the steps of them all, which the caller holds against the limit `check_steps`.
    """

    def __init__(self, state: State, options: Options) -> None:
        self.state = state
        self.effort = 0
        self._options = options
        self._last: dict[ModuleVersion, ResolvedModule] = {}
        self._layers: dict[str, list[VariableSet]] = {}

    def version(self, environment: Environment, module: str) -> ModuleVersion:
        return self.state.require_module_version(module, environment.version_of(module))

    def resolved_module(self, environment: Environment, module: str) -> ResolvedModule:
        version = self.version(environment, module)
        last = self._last.get(version)
        loaded = last.module if last else self.state.module(version)
        globs = supplied_globs(self.state, environment.name, module)
        supplied = frozenset(name for name in (loaded.variables if globs else ()) if matches(globs, name))
        options = replace(self._options, supplied=supplied)
        resolved_module = resolve_module(
            self.state, environment, version, loaded, options, last.baseline if last else None
        )
        self._last[version] = resolved_module
        entries = sum(len(found.entries) for found in resolved_module.sets)
        self.effort += (
            resolved_module.baseline.effort + _STEPS_PER_RESOLUTION + len(loaded.variables) + entries
        )
        return resolved_module

    def verdict(self, environment: Environment, module: str) -> Verdict:
        return self.judged(self.resolved_module(environment, module))

    def judged(self, resolved_module: ResolvedModule) -> Verdict:
        """Its verdict, with the references that a fetch would be refused for."""
        verdict = resolved_module.verdict
        errors = tuple(reference_errors(self.state, resolved_module))
        return Verdict(verdict.resolution, verdict.diagnostics + errors) if errors else verdict

    def status(self, resolved_module: ResolvedModule) -> Verdict:
        """As `judged`, with a warning for each stored name that no module has ever declared."""
        verdict, declared = self.judged(resolved_module), resolved_module.module.variables
        unused = () if resolved_module.never_declared else resolved_module.baseline.unused
        strays = never_declared(self.state, resolved_module.sets, unused, declared)
        return Verdict(verdict.resolution, (*verdict.diagnostics, *strays))

    def basis(self, environment: Environment, module: str) -> Basis:
        if environment.name not in self._layers:
            self._layers[environment.name] = layers(self.state, environment.name)
        return basis_of(self.state, environment, module, self._layers[environment.name])
