"""Routes for OIDC issuers, and for signing in with their tokens."""

from flask import request

from varstack.api.requests import current_service
from varstack.api.routing import Routes
from varstack.api.schemas.common import PageQuery, WriteQuery
from varstack.api.schemas.issuers import IssuerBody, LoginBody
from varstack.model.issuers import Issuer
from varstack.operations import issuers as operations
from varstack.operations.context import Call
from varstack.operations.issuers import issuers
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page
from varstack.operations.views.issuers import IssuerView, Login
from varstack.operations.views.writes import Nothing, Written
from varstack.operations.writing import WriteOptions

routes = Routes("issuers", "OIDC, so that a CI job needs no stored secret.")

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


@routes.add(
    "POST", "/auth/oidc", Login, body=LoginBody, example={"jwt": "header.claims.signature"}, public=True
)
def log_in(body: dict[str, str]) -> Login:
    """Trade a CI job's OIDC token for a short-lived one

    It makes no revision. Revoking the login's `id` ends it early.
    """
    return operations.log_in(current_service(), body["jwt"].strip(), request.remote_addr)


@routes.add("GET", "/issuers", Page[IssuerView], query=PageQuery)
def list_issuers(call: Call, paging: Paging) -> Page[IssuerView]:
    """List issuers"""
    return issuers.page(call, paging)


@routes.add("GET", ONE, IssuerView)
def get_issuer(call: Call, name: str) -> IssuerView:
    """Read an issuer"""
    return issuers.get(call, name)


@routes.add(
    "PUT", ONE, Written[IssuerView], query=WriteQuery, body=IssuerBody, example=_EXAMPLE, creates=True
)
def put_issuer(call: Call, body: Issuer, name: str, options: WriteOptions) -> Written[IssuerView]:
    """Trust an issuer, or replace its settings

    A change ends the logins that it granted.
    """
    return operations.put_issuer(call, name, body, options)


@routes.add("DELETE", ONE, Written[Nothing], query=WriteQuery)
def delete_issuer(call: Call, name: str, options: WriteOptions) -> Written[Nothing]:
    """Stop trusting an issuer

    The logins that it granted end at once.
    """
    return issuers.delete(call, name, options)
