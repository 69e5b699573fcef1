"""Environments."""

from datetime import datetime

from varstack.model.environments.environment import Environment, Policy
from varstack.model.environments.inheritance import lineage
from varstack.model.state import State
from varstack.operations.views.base import View


class EnvironmentView(View, frozen=True):
    """`ancestors` has all that it inherits from, weakest first."""

    name: str
    description: str
    inherits: tuple[str, ...]
    heirs: tuple[str, ...]
    uses: dict[str, str]
    policy: Policy
    ancestors: list[str]
    revision: int
    actor: str
    at: datetime


def environment_view(state: State, environment: Environment) -> EnvironmentView:
    settings, stamp = environment.settings, environment.stamp
    return EnvironmentView(
        environment.name,
        settings.description,
        settings.inherits,
        settings.heirs,
        dict(settings.uses),
        settings.policy,
        lineage(state, environment.name)[:-1],
        stamp.revision,
        stamp.actor,
        stamp.at,
    )
