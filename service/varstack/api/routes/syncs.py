"""Routes for `varstack sync`."""

from typing import Any

from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.common import WriteQuery
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.repositories import SyncBody
from varstack.model.changes.options import WriteOptions
from varstack.operations.changes import syncs
from varstack.operations.context import RequestContext
from varstack.operations.views.syncs import LastSync, Synced
from varstack.operations.views.writes import Written

routes = Routes("syncs", "Keeping the service in step with a repository.")

_EXAMPLE = {
    "repository": {
        "commit": "9fceb02d0ae598e95dc970b74767f19372d61af8",
        "modules": {"network": {"files": {"variables.tf": 'variable "size" {}\n'}}},
        "environments": {"prod": {"uses": {"network": None}}},
        "sets": {"prod/network": {"variables": {"size": {"value": 3, "file": "prod.tfvars"}}}},
    }
}


class RepositoryQuery(Strict):
    managed_by = fields.address("The repository's address.", required=True)


class SyncQuery(RepositoryQuery, WriteQuery):
    adopt = fields.flag("Take over what no repository keeps. With `force`, also what another keeps.")
    allow_older = fields.flag("Sync though the commit doesn't follow the one synced last.")


@routes.add("GET", "/syncs", LastSync, query=RepositoryQuery)
def get_last_sync(context: RequestContext, managed_by: str) -> LastSync:
    """Get a repository's last sync"""
    return syncs.get_last_sync(context, managed_by)


@routes.add("POST", "/syncs", Written[Synced], query=SyncQuery, body=SyncBody, example=_EXAMPLE)
def sync(
    context: RequestContext, body: dict[str, Any], options: WriteOptions, adopt: bool, allow_older: bool
) -> Written[Synced]:
    """Make the service what a repository's files hold, in one revision

    The body has all that the files hold, and the service works out the change. It may be gzipped, with the
    type `application/gzip`. Either way its JSON may have `VARSTACK_MAX_SYNC_BYTES`.
    """
    assert options.managed_by, "the query requires it"
    request = syncs.SyncRequest(
        options.managed_by, body["repository"], body.get("follows"), adopt, allow_older
    )
    return syncs.sync(context, request, options)
