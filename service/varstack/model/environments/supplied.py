"""The variables that an environment leaves to its pipelines."""

from varstack.model.environments.inheritance import lineage
from varstack.model.names import matches
from varstack.model.state import State


def supplied_globs(state: State, environment: str, module: str) -> frozenset[str]:
    """What an environment says is supplied holds for its descendants too."""
    return frozenset(
        glob
        for member in state.environments(lineage(state, environment)).values()
        for modules, globs in member.settings.supplied.items()
        if matches([modules], module)
        for glob in globs
    )
