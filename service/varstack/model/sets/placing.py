"""Which of an environment's sets should take a value that is meant for one module alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from varstack.engine.diagnostics import Tier
from varstack.model.sets.variable_set import HIGHEST_RANK, TEMPORARY_SET, USUAL_SET, SetSettings, VariableSet


@dataclass(frozen=True, slots=True)
class Placing:
    """`own` are the environment's sets, lowest first.

    `is_shared` tells if a name in such a set reaches another module.
    """

    own: Sequence[VariableSet]
    module: str
    is_shared: Callable[[SetSettings, str], bool]

    @property
    def usable(self) -> list[VariableSet]:
        """Highest first."""
        return [
            found
            for found in reversed(self.own)
            if found.settings.tier is Tier.NORMAL
            and found.name != TEMPORARY_SET
            and found.settings.applies_to(self.module)
        ]

    def holders(self, variable: str) -> list[VariableSet]:
        return [found for found in self.usable if variable in found.entries]

    def home(self, variable: str) -> tuple[str, SetSettings | None]:
        """The set where the name wins, or else `main`. If that is shared, one that is the module's alone.

        The settings are given for a set that has to be made.
        """
        usable, taken = self.usable, {found.name for found in self.own}
        usual = next(
            iter(self.holders(variable) or [found for found in usable if found.name == USUAL_SET]), None
        )
        if usual and not self.is_shared(usual.settings, variable):
            return usual.name, None
        if usual is None and USUAL_SET not in taken and not self.is_shared(SetSettings(), variable):
            return USUAL_SET, SetSettings()
        above = usable[: usable.index(usual)] if usual and variable in usual.entries else usable
        if private := next((found for found in above if found.settings.modules == (self.module,)), None):
            return private.name, None
        names = (self.module if number == 1 else f"{self.module}-{number}" for number in count(1))
        rank = min(max((found.settings.rank for found in usable), default=0) + 1, HIGHEST_RANK - 1)
        name = next(name for name in names if name not in (*taken, USUAL_SET, TEMPORARY_SET))
        return name, SetSettings(rank=rank, modules=(self.module,))
