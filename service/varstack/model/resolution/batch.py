"""Judging many environments' modules for one request, and counting the work."""

from varstack.engine.resolution.inputs import Options
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.resolved_module import ResolvedModule, Verdict, resolve_module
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

    def version(self, environment: Environment, module: str) -> ModuleVersion:
        return self.state.require_module_version(module, environment.version_of(module))

    def resolved_module(self, environment: Environment, module: str) -> ResolvedModule:
        version = self.version(environment, module)
        last = self._last.get(version)
        loaded = last.module if last else self.state.module(version)
        resolved_module = resolve_module(
            self.state, environment, version, loaded, self._options, last.baseline if last else None
        )
        self._last[version] = resolved_module
        entries = sum(len(found.entries) for found in resolved_module.sets)
        self.effort += (
            resolved_module.baseline.effort + _STEPS_PER_RESOLUTION + len(loaded.variables) + entries
        )
        return resolved_module

    def verdict(self, environment: Environment, module: str) -> Verdict:
        return self.resolved_module(environment, module).verdict
