"""The view of an environment."""

from datetime import datetime

import msgspec

from varstack.model.environments.environment import Environment, EnvironmentSettings
from varstack.model.environments.inheritance import lineage
from varstack.model.state import State


class EnvironmentView(EnvironmentSettings, frozen=True, kw_only=True):
    """`ancestors` has all that it inherits from, weakest first."""

    name: str
    ancestors: list[str]
    revision: int
    actor: str
    at: datetime


def environment_view(state: State, environment: Environment) -> EnvironmentView:
    name, stamp = environment.name, environment.stamp
    return EnvironmentView(
        name=name,
        ancestors=lineage(state, name)[:-1],
        revision=stamp.revision,
        actor=stamp.actor,
        at=stamp.at,
        **msgspec.structs.asdict(environment.settings),
    )
