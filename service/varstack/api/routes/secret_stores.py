"""Routes for secret stores."""

from typing import Any

from varstack.api.examples import SECRET_STORE
from varstack.api.routing import Routes
from varstack.api.schemas.common import PageQuery, WriteQuery
from varstack.api.schemas.secret_stores import SecretStoreBody
from varstack.model.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.secrets import stores as operations
from varstack.operations.secrets.stores import secret_stores
from varstack.operations.views.base import Page
from varstack.operations.views.secret_stores import SecretStoreView
from varstack.operations.views.writes import Nothing, Written

routes = Routes("secret-stores", "The outside stores where a `secret_ref` may point.")

ONE = "/secret-stores/<name>"


@routes.add("GET", "/secret-stores", Page[SecretStoreView], query=PageQuery)
def list_secret_stores(context: RequestContext, paging: Paging) -> Page[SecretStoreView]:
    """List secret stores"""
    return secret_stores.page(context, paging)


@routes.add("GET", ONE, SecretStoreView)
def get_secret_store(context: RequestContext, name: str) -> SecretStoreView:
    """Read a secret store"""
    return secret_stores.get(context, name)


@routes.add(
    "PUT",
    ONE,
    Written[SecretStoreView],
    query=WriteQuery,
    body=SecretStoreBody,
    example=SECRET_STORE,
    creates=True,
)
def put_secret_store(
    context: RequestContext, body: dict[str, Any], name: str, options: WriteOptions
) -> Written[SecretStoreView]:
    """Create or replace a secret store"""
    return operations.put_secret_store(context, name, SecretStoreBody.own(body), options)


@routes.add("DELETE", ONE, Written[Nothing], query=WriteQuery)
def delete_secret_store(context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
    """Delete a secret store

    It needs `force` if a fetch needs one of its secrets.
    """
    return secret_stores.delete(context, name, options)
