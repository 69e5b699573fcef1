"""Reading environments."""

from varstack.model.access.grants import Permission
from varstack.model.environments.environment import Environment
from varstack.model.environments.inheritance import lineage
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.views.base import Page
from varstack.operations.views.environments import EnvironmentView, environment_view


def readable_environments(context: RequestContext) -> list[Environment]:
    """The environments that the actor may read, by name."""
    context.actor.require(Permission.READ)
    return [
        environment
        for environment in context.snapshot.all_environments()
        if context.actor.may(Permission.READ, environment.name)
    ]


def list_environments(context: RequestContext, paging: Paging) -> Page[EnvironmentView]:
    readable = readable_environments(context)
    after = paging.after(Word, "")
    rest = (environment for environment in readable if environment.name > after)
    return paging.page(
        rest,
        lambda environment: environment.name,
        lambda environment: environment_view(context.snapshot, environment),
    )


def get_environment(context: RequestContext, name: str, revision: int | None = None) -> EnvironmentView:
    context.actor.require(Permission.READ, name)
    snapshot = context.snapshot_at(revision)
    return environment_view(snapshot, snapshot.require_environment(name))


def ancestry(context: RequestContext, environment: str) -> dict[str, tuple[str, ...]]:
    """The parents of each ancestor and then of the environment itself, weakest first."""
    context.actor.require(Permission.READ, environment)
    snapshot = context.snapshot
    return {
        name: snapshot.require_environment(name).settings.inherits for name in lineage(snapshot, environment)
    }
