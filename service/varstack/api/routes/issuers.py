"""Routes for OIDC issuers."""

from typing import Any

from varstack.api.routing import Routes
from varstack.api.schemas.common import PageQuery, WriteQuery
from varstack.api.schemas.issuers import IssuerBody
from varstack.model.changes.options import WriteOptions
from varstack.operations.access import issuers as operations
from varstack.operations.access.issuers import issuers
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page
from varstack.operations.views.issuers import IssuerView
from varstack.operations.views.writes import Nothing, Written

routes = Routes("issuers", "OIDC, so that neither a job nor a person needs a stored token.")

ONE = "/issuers/<name>"
_EXAMPLE = {
    "issuer": "https://ci.example.com",
    "audience": "varstack",
    "rules": [
        {
            "claims": {"repository_id": "74", "ref": ["refs/heads/main", "refs/tags/v*"]},
            "grants": [{"role": "resolver", "environments": ["prod"], "modules": ["network"]}],
        }
    ],
}


@routes.add("GET", "/issuers", Page[IssuerView], query=PageQuery)
def list_issuers(context: RequestContext, paging: Paging) -> Page[IssuerView]:
    """List issuers"""
    return issuers.page(context, paging)


@routes.add("GET", ONE, IssuerView)
def get_issuer(context: RequestContext, name: str) -> IssuerView:
    """Read an issuer"""
    return issuers.get(context, name)


@routes.add(
    "PUT", ONE, Written[IssuerView], query=WriteQuery, body=IssuerBody, example=_EXAMPLE, creates=True
)
def put_issuer(
    context: RequestContext, body: dict[str, Any], name: str, options: WriteOptions
) -> Written[IssuerView]:
    """Trust an issuer, or replace its settings

    A change ends the logins that it granted. `jwks` and the fields for people stay unless they are given.
    """
    return operations.put_issuer(context, name, body, options)


@routes.add("DELETE", ONE, Written[Nothing], query=WriteQuery)
def delete_issuer(context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
    """Stop trusting an issuer

    The logins that it granted end at once.
    """
    return issuers.delete(context, name, options)
