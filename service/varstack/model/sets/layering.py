"""Which sets an environment sees, and in what order."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from varstack.engine.diagnostics import Tier
from varstack.engine.resolution.inputs import Assignment, ExpressionScope, Stored
from varstack.model.environments.inheritance import lineage
from varstack.model.names import is_literal
from varstack.model.sets.variable_set import SetSettings, VariableSet
from varstack.model.state import State

_HEIGHT = {tier: height for height, tier in enumerate(Tier)}


def layers(state: State, environment: str) -> list[VariableSet]:
    """An environment's own sets and those that it inherits, for any module, lowest first."""
    place = {name: index for index, name in enumerate(lineage(state, environment))}
    seen = [
        variable_set
        for owner, owned in state.sets(place).items()
        for variable_set in owned
        if owner == environment or variable_set.settings.inheritable
    ]

    def precedence(layer: VariableSet) -> tuple[int, int, int, str]:
        tier, rank, depth = layer.settings.tier, layer.settings.rank, place[layer.environment]
        if tier is Tier.AUTOMATIC:
            # Terraform ranks the files that it loads unasked by name, whichever environment holds them.
            return _HEIGHT[tier], rank, depth, layer.name
        # An enforced set is an ancestor's rule for its descendants, so there the ancestor wins.
        return _HEIGHT[tier], -depth if tier is Tier.ENFORCED else depth, rank, layer.name

    return sorted(seen, key=precedence)


def standing(settings: SetSettings, name: str) -> tuple[int, int, str]:
    """A set's place among those of its own environment. The greater wins."""
    return _HEIGHT[settings.tier], settings.rank, name


def applying_to(module: str, sets: Iterable[VariableSet]) -> list[VariableSet]:
    return [variable_set for variable_set in sets if variable_set.settings.applies_to(module)]


class Layers:
    """An environment's `layers`, for asking about many modules. It may have a set for each."""

    def __init__(self, state: State, environment: str) -> None:
        self._sets = layers(state, environment)
        self._for_all: list[int] = []
        self._with_globs: list[int] = []
        self._by_module: dict[str, list[int]] = {}
        for index, variable_set in enumerate(self._sets):
            if not (globs := variable_set.settings.modules):
                self._for_all.append(index)
            elif all(map(is_literal, globs)):
                for module in set(globs):
                    self._by_module.setdefault(module, []).append(index)
            else:
                self._with_globs.append(index)

    def applying_to(self, module: str) -> list[VariableSet]:
        sets = self._sets
        matching = [index for index in self._with_globs if sets[index].settings.applies_to(module)]
        return [
            sets[index] for index in sorted([*self._for_all, *matching, *self._by_module.get(module, ())])
        ]


def stored_values(
    sets: Sequence[VariableSet],
    scope: ExpressionScope | None = None,
    assignments: Callable[[VariableSet], Iterable[Assignment]] = attrgetter("assignments"),
) -> Stored:
    """Layers as the engine takes them."""
    tiers: dict[Tier, list[Assignment]] = {tier: [] for tier in Tier}
    for layer in sets:
        tiers[layer.settings.tier].extend(assignments(layer))
    return Stored(**{tier.value: tuple(held) for tier, held in tiers.items()}, scope=scope)
