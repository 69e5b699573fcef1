"""Judging many environments' modules for one request, and counting the work."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from varstack.engine.module.module import Module
from varstack.engine.module.parts import Part
from varstack.engine.resolution.inputs import Assignment, Options
from varstack.model.environments.environment import Environment
from varstack.model.environments.inheritance import lineage
from varstack.model.environments.supplied import supplied_globs
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import matches
from varstack.model.resolution.basis import Basis, Values
from varstack.model.resolution.never_declared import never_declared
from varstack.model.resolution.resolved_module import ResolvedModule, Verdict, options_for, resolve_sets
from varstack.model.secrets.references import reference_errors
from varstack.model.sets.layering import Layers, stored_values
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State
from varstack.turns import pause

# What a resolution takes outside its budget, beside a step for each variable and each stored entry.
_STEPS_PER_RESOLUTION = 100
_NOTHING = frozenset[str]()


class Use(NamedTuple):
    """A module in an environment: its basis, and the sets that apply, lowest first."""

    basis: Basis
    sets: Sequence[VariableSet]


class _Family(NamedTuple):
    layers: Layers
    members: list[Environment]


class BatchResolver:
    """Each resolution reuses the work of the last one like it, and has a whole budget.

    `effort` is the steps of them all, which the caller holds against the limit `check_steps`.
    """

    def __init__(self, state: State, options: Options) -> None:
        self.state = state
        self.effort = 0
        self._options = options
        self._modules: dict[ModuleVersion, Module] = {}
        self._last: dict[tuple[ModuleVersion, Part | None], ResolvedModule] = {}
        self._own_options: dict[Hashable, Options] = {}
        self._families: dict[str, _Family] = {}
        self._narrowed: dict[tuple[VariableSet, int], Sequence[Assignment]] = {}

    def version(self, environment: Environment, module: str) -> ModuleVersion:
        return self.state.require_module_version(module, environment.version_of(module))

    def module(self, version: ModuleVersion) -> Module:
        return self._modules.get(version) or self._modules.setdefault(version, self.state.module(version))

    def members(self, environment: Environment) -> list[Environment]:
        """Its lineage."""
        return self._family(environment.name).members

    def use(self, environment: Environment, module: str) -> Use:
        pause()
        family, settings = self._family(environment.name), environment.settings
        sets = family.layers.applying_to(module)
        stores = {name: self.state.secret_store(name) for found in sets for name in found.secret_stores}
        values = Values(
            tuple([found.outline for found in sets]),
            tuple([(name, store and store.allow) for name, store in sorted(stores.items())]),
            settings.workspace,
            supplied_globs(family.members, module) or _NOTHING,
        )
        return Use(Basis(self.version(environment, module), settings.policy, values), sets)

    def basis(self, environment: Environment, module: str) -> Basis:
        return self.use(environment, module).basis

    def resolved_module(self, environment: Environment, module: str) -> ResolvedModule:
        return self.resolved(self.use(environment, module))

    def resolved(self, use: Use, part: Part | None = None, *, declared_only: bool = False) -> ResolvedModule:
        """With a `part`, or `declared_only`, it is as if no other name were stored."""
        version, policy, _ = use.basis
        module = self.module(version)
        variables = part.variables if part else module.variables
        if part or declared_only:
            stored = stored_values(use.sets, lambda found: self._assignments(found, variables))
        else:
            stored = stored_values(use.sets)
        options, like = self._options_of(use.basis, module, part), self._last.get((version, part))
        resolved = resolve_sets(self.state, version, module, use.sets, stored, policy, options, like)
        self._last[version, part] = resolved
        entries = len(stored.fallback) + len(stored.automatic) + len(stored.normal) + len(stored.enforced)
        self.effort += resolved.baseline.effort + _STEPS_PER_RESOLUTION + len(variables) + entries
        return resolved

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

    def share_work_with(self, other: "BatchResolver") -> None:
        """For two states that are much alike. Their efforts stay apart."""
        self._modules, self._last = other._modules, other._last
        self._own_options, self._narrowed = other._own_options, other._narrowed

    def _family(self, name: str) -> _Family:
        if (family := self._families.get(name)) is None:
            members = list(self.state.environments(lineage(self.state, name)).values())
            family = self._families[name] = _Family(Layers(self.state, name), members)
        return family

    def _options_of(self, basis: Basis, module: Module, part: Part | None) -> Options:
        _, _, workspace, globs = basis.values
        key = (basis.version, workspace, globs, part)
        if (options := self._own_options.get(key)) is None:
            supplied = frozenset(name for name in (module.variables if globs else ()) if matches(globs, name))
            options = replace(self._options, supplied=supplied, part=part)
            options = self._own_options[key] = options_for(basis.version, module, options, workspace)
        return options

    def _assignments(self, found: VariableSet, names: Collection[str]) -> Sequence[Assignment]:
        # The names are those of a module or a part that this resolver keeps alive.
        key = (found, id(names))
        if (narrowed := self._narrowed.get(key)) is None:
            narrowed = [each for each in found.assignments if each.name in names]
            if len(narrowed) < len(found.entries):
                self._narrowed[key] = narrowed
        return narrowed
