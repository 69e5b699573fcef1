"""Judging many environments' modules for one request, and counting the work."""

from varstack.engine.resolution.inputs import Options
from varstack.model.environments import Environment
from varstack.model.modules import ModuleVersion
from varstack.model.situation import Situation, Verdict, situate
from varstack.model.state import State

# What a resolution takes outside its budget, beside a step for each variable and each stored entry.
_STEPS_PER_SITUATION = 100


class Survey:
    """Each resolution reuses the work of the last one like it, and has a whole budget.

    `effort` is the steps of them all, which the caller holds against the limit `check_steps`.
    """

    def __init__(self, state: State, options: Options) -> None:
        self.state = state
        self.effort = 0
        self._options = options
        self._last: dict[ModuleVersion, Situation] = {}

    def version(self, environment: Environment, module: str) -> ModuleVersion:
        return self.state.require_module_version(module, environment.version_of(module))

    def situation(self, environment: Environment, module: str) -> Situation:
        version = self.version(environment, module)
        last = self._last.get(version)
        loaded = last.module if last else self.state.module(version)
        situation = situate(
            self.state, environment, version, loaded, self._options, last.baseline if last else None
        )
        self._last[version] = situation
        entries = sum(len(found.entries) for found in situation.sets)
        self.effort += situation.baseline.effort + _STEPS_PER_SITUATION + len(loaded.variables) + entries
        return situation

    def verdict(self, environment: Environment, module: str) -> Verdict:
        return self.situation(environment, module).verdict
