"""Which sets an environment sees, and in what order."""

from collections.abc import Iterable, Sequence

from varstack.engine.diagnostics import Tier
from varstack.engine.resolution.inputs import Assignment, Stored
from varstack.model.environments.inheritance import lineage
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State

# An enforced set is an ancestor's rule for its descendants, so there the environments count backwards.
DIRECTION = {Tier.FALLBACK: 1, Tier.NORMAL: 1, Tier.ENFORCED: -1}
_HEIGHT = {tier: height for height, tier in enumerate(Tier)}


def layers(state: State, environment: str) -> list[VariableSet]:
    """Its own sets and those that it inherits, for any module, lowest first."""
    place = {name: index for index, name in enumerate(lineage(state, environment))}
    seen = [
        found
        for owner, owned in state.sets(place).items()
        for found in owned
        if owner == environment or found.settings.inheritable
    ]

    def precedence(found: VariableSet) -> tuple[int, int, int, str]:
        tier = found.settings.tier
        return _HEIGHT[tier], DIRECTION[tier] * place[found.environment], found.settings.rank, found.name

    return sorted(seen, key=precedence)


def applying_to(module: str, sets: Iterable[VariableSet]) -> list[VariableSet]:
    return [found for found in sets if found.settings.applies_to(module)]


def stored_values(sets: Sequence[VariableSet]) -> Stored:
    """Layers as the engine takes them."""
    tiers: dict[Tier, list[Assignment]] = {tier: [] for tier in Tier}
    for found in sets:
        tiers[found.settings.tier] += found.assignments
    return Stored(tuple(tiers[Tier.FALLBACK]), tuple(tiers[Tier.NORMAL]), tuple(tiers[Tier.ENFORCED]))
