"""Which of an environment's sets should take a module's value."""

from collections.abc import Sequence

from varstack.engine.diagnostics import Tier
from varstack.model.names import EVERYTHING, matches
from varstack.operations.views.sets import SetView

_USUAL_SET = "main"


def candidate_sets(own: Sequence[SetView], module: str) -> list[str]:
    """`own` is highest first. The likeliest comes first, and is a new one if no normal set applies."""
    applying = [found for found in own if matches(found.modules or EVERYTHING, module)]
    normal = [found.name for found in applying if found.tier is Tier.NORMAL]
    taken = {found.name for found in own}
    names = (_USUAL_SET, *(f"{_USUAL_SET}-{number}" for number in range(2, len(taken) + 2)))
    likeliest = normal or [next(name for name in names if name not in taken)]
    return list(dict.fromkeys([*likeliest, *(found.name for found in applying)]))
