"""Routes for environments."""

from varstack.api.routing import Routes
from varstack.api.schemas.common import PageQuery, RevisionQuery, WriteQuery
from varstack.api.schemas.environments import EnvironmentBody
from varstack.model.environments import EnvironmentSettings
from varstack.operations import environments
from varstack.operations.context import Call
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page
from varstack.operations.views.environments import EnvironmentView
from varstack.operations.views.writes import Nothing, Written
from varstack.operations.writing import WriteOptions

routes = Routes("environments", "The owners of sets, and the boundary of trust.")

ONE = "/environments/<environment>"
_EXAMPLE = {"inherits": ["global"], "uses": {"network": "1.4.0"}, "policy": {"require_explicit": ["size"]}}


@routes.add("GET", "/environments", Page[EnvironmentView], query=PageQuery)
def list_environments(call: Call, paging: Paging) -> Page[EnvironmentView]:
    """List environments"""
    return environments.list_environments(call, paging)


@routes.add("GET", ONE, EnvironmentView, query=RevisionQuery)
def get_environment(call: Call, environment: str, revision: int | None = None) -> EnvironmentView:
    """Read an environment"""
    return environments.get_environment(call, environment, revision)


@routes.add(
    "PUT",
    ONE,
    Written[EnvironmentView],
    query=WriteQuery,
    body=EnvironmentBody,
    example=_EXAMPLE,
    creates=True,
)
def put_environment(
    call: Call, settings: EnvironmentSettings, environment: str, options: WriteOptions
) -> Written[EnvironmentView]:
    """Create or replace an environment

    A field that is left out is reset. The environment's sets stay.
    """
    return environments.put_environment(call, environment, settings, options)


@routes.add("DELETE", ONE, Written[Nothing], query=WriteQuery)
def delete_environment(call: Call, environment: str, options: WriteOptions) -> Written[Nothing]:
    """Delete an environment and its sets

    Their history stays. One that another environment inherits from is refused.
    """
    return environments.delete_environment(call, environment, options)
