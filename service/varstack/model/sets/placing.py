"""Where a write goes when it names no set. The command line, the console and promotion all ask here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from varstack.engine.diagnostics import Tier
from varstack.model.environments.environment import Environment
from varstack.model.names import LATEST, MAX_NAME_LENGTH, is_literal
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.sets.entries import StoredName
from varstack.model.sets.layering import layers, standing
from varstack.model.sets.temporary import (
    TEMPORARY_SET,
    can_take,
    has_temporary_name,
    holds_lasting,
    is_temporary,
    numbered_names,
)
from varstack.model.sets.variable_set import HIGHEST_RANK, USUAL_SET, SetSettings, VariableSet
from varstack.model.state import State

_MOST_NAMED = 5
# It leaves room for `temporary.` before a module's name, and for a number after it.
_LONGEST_STEM = MAX_NAME_LENGTH - 16


@dataclass(frozen=True, slots=True)
class Placement:
    """One of the environment's own sets. If it doesn't exist, it is to be made with these settings."""

    set: str
    settings: SetSettings = field(default_factory=SetSettings)
    exists: bool = False


class Placer:
    """Places values in one environment.

    `family` is the environment and its descendants. `may_write` tells whether the writer may write a set
    that applies to these module globs.
    """

    def __init__(
        self,
        state: State,
        environment: str,
        family: Sequence[Environment],
        may_write: Callable[[Sequence[str]], bool] = lambda _: True,
    ) -> None:
        self._state, self._family, self._may_write = state, family, may_write
        self._environment = state.require_environment(environment)
        self._highest_first = layers(state, environment)[::-1]
        self._own = {layer.name: layer for layer in self._highest_first if layer.environment == environment}
        # The new temporary sets that it has named, since one write may need several.
        self._planned: dict[str, SetSettings] = {}

    def lasting(self, variable: str, module: str | None) -> Placement:
        """The own lasting set in which the name wins, or else `main`. Refuses if it would lose there."""
        modules = self._modules(variable, module)
        placement = self._agreed_home(variable, modules)
        self._require_effect(variable, modules, placement, is_lasting=True)
        return placement

    def temporary(self, variable: str, module: str | None) -> Placement:
        """The temporary set for an override, which with a `module` applies to that module alone."""
        modules = self._modules(variable, module)
        if module:
            self._state.require_module_version(module, LATEST)
        else:
            self._agreed_home(variable, modules)
        covered = {self._winner(variable, name, is_lasting=False) for name in modules} - {None}
        only = covered.pop() if len(covered) == 1 else None
        if only and self._is_own(only) and self._is_override_for(only, variable, modules, module):
            # Overrides of several paths lie in several sets, and drafting starts from the lowest.
            alike = [
                name
                for name, own in self._own.items()
                if variable in own.entries and can_take(own, only.settings, variable)
            ]
            placement = self.named(min(alike))
        else:
            placement = self._temporary_set(variable, self._override_scope(variable, modules, module))
            self._require_effect(variable, modules, placement, is_lasting=False)
        return placement

    def stored(self, variable: str, module: str | None) -> Placement:
        """The own set that has the entry to remove or to amend, whether or not it wins. With none, `main`."""

        def holder(name: str | None) -> str | None:
            holders = [own for own in self._ordinary_sets(name) if variable in own.entries]
            return holders[0].name if holders else None

        homes = {name: home for name in self._modules(variable, module) if (home := holder(name))}
        if len(set(homes.values())) > 1:
            raise self._ambiguous(variable, homes)
        return self.named(next(iter(homes.values()), None if module else holder(None)) or USUAL_SET)

    def exclusive(self, variable: str, module: str) -> Placement:
        """A normal set for a value that no other module may get."""
        holders = self.holders(variable, module)
        usual = self.named(holders[0].name) if holders else self._usual(module)
        if usual and not self.is_shared(usual.settings, variable, module):
            return usual
        return self._private(variable, module)

    def named(self, name: str) -> Placement:
        own = self._own.get(name)
        return Placement(name, own.settings, exists=True) if own else Placement(name)

    def stored_name(self, name: str, variable: str) -> StoredName:
        return StoredName(self._environment.name, name, variable)

    def holders(self, variable: str, module: str | None) -> list[VariableSet]:
        """The own normal sets that have a lasting entry for the module, highest first."""
        return [own for own in self._normal_sets(module) if holds_lasting(own, variable)]

    def overrides(self, variable: str, module: str | None) -> list[VariableSet]:
        """The own temporary sets that hold the name. If the module has some of its own, only those."""
        sets = [own for own in self._own.values() if is_temporary(own) and variable in own.entries]
        private = [own for own in sets if own.settings.modules == (module,)]
        return private or [own for own in sets if _applies(own, module)]

    def is_shared(self, settings: SetSettings, variable: str, module: str) -> bool:
        """Whether another module that may be fetched here or in a descendant would get the value too."""
        return any(other != module and settings.applies_to(other) for other in self._readers(variable))

    def _readers(self, variable: str) -> list[str]:
        declaring = self._state.modules_declaring([variable])[variable]
        return sorted(name for name in declaring if any(member.may_fetch(name) for member in self._family))

    def _modules(self, variable: str, module: str | None) -> Sequence[str | None]:
        """The modules that a write is meant for. None stands for any, where no module declares the name."""
        if module:
            return [module]
        readers = filter(self._environment.may_fetch, self._readers(variable))
        writable = [name for name in readers if self._may_write([name])]
        return [name for name in writable if self._declares(name, variable)] or writable or [None]

    def _declares(self, module: str, variable: str) -> bool:
        version = self._state.require_module_version(module, self._environment.version_of(module))
        return variable in self._state.module(version).variables

    def _agreed_home(self, variable: str, modules: Sequence[str | None]) -> Placement:
        homes = {module: self._home(variable, module) for module in modules}
        if len({home.set for home in homes.values()}) > 1:
            raise self._ambiguous(variable, {module: home.set for module, home in homes.items()})
        return homes[modules[0]]

    def _home(self, variable: str, module: str | None) -> Placement:
        winner = self._winner(variable, module, is_lasting=True)
        if not (winner and self._is_own(winner) and not is_temporary(winner)):
            winner = next(iter(self.holders(variable, module)), None)
        home = self.named(winner.name) if winner else self._usual(module)
        if module is None:
            return home or self.named(USUAL_SET)
        return (
            home if home and self._may_write(home.settings.module_globs) else self._private(variable, module)
        )

    def _usual(self, module: str | None) -> Placement | None:
        is_usable = USUAL_SET not in self._own or self._own[USUAL_SET] in self._normal_sets(module)
        return self.named(USUAL_SET) if is_usable else None

    def _private(self, variable: str, module: str) -> Placement:
        """A set for this module alone, which is above every own normal set that has the name."""
        normal = self._normal_sets(module)
        for own in normal:
            is_holder = holds_lasting(own, variable)
            if own.settings.modules == (module,) and (is_holder or not own.settings.managed_by):
                return self.named(own.name)
            if is_holder:
                break
        stem = f"own-{module}" if has_temporary_name(module) else module
        names = (stem[:_LONGEST_STEM] + (f"-{number}" if number > 1 else "") for number in count(1))
        name = next(name for name in names if name != USUAL_SET and name not in self._own)
        rank = min(max((own.settings.rank for own in normal), default=0) + 1, HIGHEST_RANK - 1)
        return Placement(name, SetSettings(rank=rank, modules=(module,)))

    def _is_override_for(
        self, own: VariableSet, variable: str, modules: Sequence[str | None], module: str | None
    ) -> bool:
        """Whether the set has the override that a new one for these modules is to replace."""
        fits = own.settings.modules == (module,) if module else all(_applies(own, name) for name in modules)
        is_override = is_temporary(own) and not holds_lasting(own, variable)
        return fits and is_override and self._may_write(own.settings.module_globs)

    def _override_scope(
        self, variable: str, modules: Sequence[str | None], module: str | None
    ) -> SetSettings:
        """An override reaches no further than the value that it covers, and nobody new may reveal it."""
        scope = SetSettings(rank=HIGHEST_RANK)
        winners = {self._winner(variable, name, is_lasting=True) for name in modules}
        covered = winners.pop() if len(winners) == 1 else None
        if covered and self._is_own(covered):
            tier = Tier.ENFORCED if covered.settings.tier is Tier.ENFORCED else Tier.NORMAL
            scope = replace(scope, tier=tier, inheritable=covered.settings.inheritable)
        if covered and (
            variable in covered.sensitive
            or not all(map(covered.settings.applies_to, self._readers(variable)))
        ):
            scope = replace(scope, modules=covered.settings.modules)
        if module or not self._may_write(scope.module_globs):
            scope = replace(scope, modules=tuple(filter(None, modules)))
        return scope

    def _temporary_set(self, variable: str, scope: SetSettings) -> Placement:
        names: Iterator[str] = numbered_names(TEMPORARY_SET)
        if len(scope.modules) == 1 and is_literal(scope.modules[0]):
            names = numbered_names(f"{TEMPORARY_SET}.{scope.modules[0][:_LONGEST_STEM]}")
        elif scope != SetSettings(rank=HIGHEST_RANK):
            # Callers that name `temporary` count on its applying to all.
            next(names)
        for name in names:
            if (
                can_take(self._own.get(name), scope, variable)
                and self._planned.setdefault(name, scope) == scope
            ):
                return Placement(name, scope, exists=name in self._own)
        raise too_many_overrides(self._environment.name, variable)

    def _require_effect(
        self, variable: str, modules: Sequence[str | None], placement: Placement, is_lasting: bool
    ) -> None:
        """A lasting value may wait beneath a temporary one: it takes effect when that ends."""
        own_standing = standing(placement.settings, placement.set)
        rivals = []
        for module in modules:
            stack = self._stack(variable, module, is_lasting)
            rival = next((layer for layer in stack if not layer.entries[variable].builds_on_lower), None)
            if rival is None:
                return
            tier = rival.settings.tier
            if self._is_own(rival):
                wins = standing(rival.settings, rival.name) > own_standing
            else:
                wins = tier is Tier.ENFORCED or (
                    tier is Tier.NORMAL and placement.settings.tier in (Tier.FALLBACK, Tier.AUTOMATIC)
                )
            if not wins:
                return
            rivals.append(rival)
        kind = "temporary" if is_temporary(rivals[0]) else rivals[0].settings.tier
        detail = (
            f"{variable} would go to {self._environment.name}/{placement.set} and have no effect, because "
            f"the {kind} set {rivals[0]} wins over that. Change it there, or remove it there."
        )
        raise RefusalError(Code.NO_EFFECT, detail, reason=Reason.NEEDS_SET)

    def _stack(self, variable: str, module: str | None, is_lasting: bool) -> list[VariableSet]:
        """The sets that give the module a value, highest first: only the lasting ones, or all."""
        return [
            layer
            for layer in self._highest_first
            if variable in layer.entries
            and _applies(layer, module)
            and (not is_lasting or holds_lasting(layer, variable))
        ]

    def _winner(self, variable: str, module: str | None, is_lasting: bool) -> VariableSet | None:
        return next(iter(self._stack(variable, module, is_lasting)), None)

    def _ordinary_sets(self, module: str | None) -> list[VariableSet]:
        return [own for own in self._own.values() if _applies(own, module) and not is_temporary(own)]

    def _normal_sets(self, module: str | None) -> list[VariableSet]:
        return [own for own in self._ordinary_sets(module) if own.settings.tier is Tier.NORMAL]

    def _is_own(self, layer: VariableSet) -> bool:
        return layer.environment == self._environment.name

    def _ambiguous(self, variable: str, homes: dict[str | None, str]) -> RefusalError:
        first_of_each = {home: module for module, home in reversed(homes.items())}
        examples = [f"{home} for {module}" for home, module in sorted(first_of_each.items())[:_MOST_NAMED]]
        where = ", ".join(examples)
        detail = f"The modules of {self._environment.name} get {variable} from different sets: {where}."
        return RefusalError(Code.AMBIGUOUS_PLACEMENT, detail, reason=Reason.NEEDS_MODULE)


def too_many_overrides(environment: str, variable: str) -> RefusalError:
    detail = (
        f"No further temporary set can be made for {variable} in {environment}: all its names are taken or "
        "too long. Remove a temporary value first."
    )
    return RefusalError(Code.LIMIT_EXCEEDED, detail)


def _applies(variable_set: VariableSet, module: str | None) -> bool:
    return module is None or variable_set.settings.applies_to(module)
