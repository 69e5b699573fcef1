"""Routes for environments."""

from varstack.api.routing import Routes
from varstack.api.schemas.common import PageQuery, RevisionQuery, WriteQuery
from varstack.api.schemas.environments import EnvironmentBody, EnvironmentPatch
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.environments import reading, writing
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page
from varstack.operations.views.environments import EnvironmentView
from varstack.operations.views.writes import Nothing, Written

routes = Routes("environments", "The owners of sets, and the boundary of trust.")

ONE = "/environments/<environment>"
_EXAMPLE = {"inherits": ["global"], "uses": {"network": "1.4.0"}, "policy": {"require_explicit": ["size"]}}
_PATCH = {"uses": {"network": "1.5.0", "legacy": None}}


@routes.add("GET", "/environments", Page[EnvironmentView], query=PageQuery)
def list_environments(context: RequestContext, paging: Paging) -> Page[EnvironmentView]:
    """List environments"""
    return reading.list_environments(context, paging)


@routes.add("GET", ONE, EnvironmentView, query=RevisionQuery)
def get_environment(
    context: RequestContext, environment: str, revision: int | None = None
) -> EnvironmentView:
    """Read an environment"""
    return reading.get_environment(context, environment, revision)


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
    context: RequestContext, change: EnvironmentWrite, environment: str, options: WriteOptions
) -> Written[EnvironmentView]:
    """Create or replace an environment

    `description`, `inherits`, `heirs`, `uses` and `policy` are reset if they are left out. Any other field
    stays unless it is given, and null resets it. The environment's sets stay.
    """
    return writing.write_environment(context, environment, change, options)


@routes.add("PATCH", ONE, Written[EnvironmentView], query=WriteQuery, body=EnvironmentPatch, example=_PATCH)
def patch_environment(
    context: RequestContext, change: EnvironmentWrite, environment: str, options: WriteOptions
) -> Written[EnvironmentView]:
    """Change part of an environment

    What is left out stays, inside `uses`, `policy` and `supplied` too. In `uses`, null drops a module.
    """
    return writing.write_environment(context, environment, change, options)


@routes.add("DELETE", ONE, Written[Nothing], query=WriteQuery)
def delete_environment(context: RequestContext, environment: str, options: WriteOptions) -> Written[Nothing]:
    """Delete an environment and its sets

    Their history stays. One that another environment inherits from is refused.
    """
    return writing.delete_environment(context, environment, options)
