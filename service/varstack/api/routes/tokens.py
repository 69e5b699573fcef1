"""Routes for tokens."""

from typing import Any

from varstack.api.routing import Routes
from varstack.api.schemas.common import PageQuery, WriteQuery
from varstack.api.schemas.tokens import TokenBody
from varstack.model.changes.options import WriteOptions
from varstack.operations.access import tokens
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page
from varstack.operations.views.tokens import Identity, TokenView, identity_view
from varstack.operations.views.writes import Nothing, Written

routes = Routes("tokens", "Bearer tokens and their grants.")

_EXAMPLE = {
    "name": "deploy",
    "grants": [{"role": "resolver", "environments": ["prod"], "modules": ["network"]}],
}


@routes.add("GET", "/whoami", Identity)
def whoami(context: RequestContext) -> Identity:
    """Describe the caller's own token"""
    return identity_view(context.actor)


@routes.add("GET", "/tokens", Page[TokenView], query=PageQuery)
def list_tokens(context: RequestContext, paging: Paging) -> Page[TokenView]:
    """List tokens"""
    return tokens.list_tokens(context, paging)


@routes.add(
    "POST", "/tokens", Written[TokenView], query=WriteQuery, body=TokenBody, example=_EXAMPLE, creates=True
)
def create_token(context: RequestContext, body: dict[str, Any], options: WriteOptions) -> Written[TokenView]:
    """Make a token

    This answer is the only one that has its secret.
    """
    return tokens.create_token(context, body["name"], body["grants"], body["expires_at"], options)


@routes.add("GET", "/tokens/<id>", TokenView)
def get_token(context: RequestContext, id: str) -> TokenView:
    """Read a token's grants"""
    return tokens.get_token(context, id)


@routes.add("DELETE", "/tokens/<id>", Written[Nothing], query=WriteQuery)
def revoke_token(context: RequestContext, id: str, options: WriteOptions) -> Written[Nothing]:
    """Revoke a token

    It takes effect at once, on every replica.
    """
    return tokens.revoke_token(context, id, options)
