"""The variables that an environment leaves to its pipelines."""

from collections.abc import Iterable

from varstack.model.environments.environment import Environment
from varstack.model.names import matches


def supplied_globs(lineage: Iterable[Environment], module: str) -> frozenset[str]:
    """What an environment says is supplied holds for its descendants too."""
    return frozenset(
        glob
        for member in lineage
        for modules, globs in member.settings.supplied.items()
        if matches([modules], module)
        for glob in globs
    )
