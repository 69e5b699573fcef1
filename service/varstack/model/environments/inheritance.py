"""The order in which an environment sees its ancestors."""

from collections.abc import Callable, Iterable

from varstack.engine.limits import Limits
from varstack.model.environments.environment import Environment
from varstack.model.names import matches
from varstack.model.refusals import Code, RefusalError, over_limit
from varstack.model.state import State


def lineage(state: State, name: str) -> list[str]:
    """The environment's ancestors and then itself, weakest first."""
    return lineage_by(lambda member: state.require_environment(member).settings.inherits, name)


def lineage_by(parents: Callable[[str], Iterable[str]], name: str) -> list[str]:
    """The lineage by these parents.

    A child follows its parents, and a later parent an earlier one. One reached twice keeps its first place.
    """
    order: dict[str, None] = {}

    def visit(current: str) -> None:
        for parent in parents(current):
            if parent not in order:
                visit(parent)
        order[current] = None

    visit(name)
    return list(order)


def check_inheritance(state: State, names: list[str], descendants: list[str], limits: Limits) -> None:
    """Refuse if any of these environments is in a cycle, lacks a parent, or inherits too deep.

    One of the `descendants` that is too deep is not named: the caller may have no grant on it.
    """
    depths: dict[str, int] = {}

    def depth(path: list[str]) -> int:
        current = path[-1]
        if current in path[:-1]:
            cycle = " -> ".join(path[path.index(current) :])
            raise RefusalError(Code.INHERITANCE_CYCLE, f"The environments would inherit in a cycle: {cycle}.")
        environment = state.environment(current)
        if environment is None:
            detail = (
                f'{path[-2]} inherits from "{current}", but there is no such environment. Create it first.'
            )
            raise RefusalError(Code.UNKNOWN_PARENT, detail)
        if len(path) - 1 + depths.get(current, 0) > limits.inheritance:
            who = path[0] if path[0] in names else "a descendant"
            raise over_limit(limits, "inheritance", f"{who} would have too many generations of ancestors")
        if current not in depths:
            parents = environment.settings.inherits
            depths[current] = max((depth([*path, parent]) + 1 for parent in parents), default=0)
        return depths[current]

    for name in (*names, *descendants):
        depth([name])


def supplied_globs(members: Iterable[Environment], module: str) -> frozenset[str]:
    """The globs of the variables that a lineage leaves to its pipelines. Descendants inherit them."""
    return frozenset(
        glob
        for member in members
        for modules, globs in member.settings.supplied.items()
        if matches([modules], module)
        for glob in globs
    )
