"""Routes for `varstack sync`."""

from typing import Any

from marshmallow import post_load

from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.changes import ChangesBody
from varstack.api.schemas.common import WriteQuery
from varstack.api.schemas.fields import Strict
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.changes.syncs import SyncRecord
from varstack.operations.changes import syncs
from varstack.operations.changes.many import Changed
from varstack.operations.changes.syncs import LastSync
from varstack.operations.context import RequestContext
from varstack.operations.views.writes import Written

routes = Routes("syncs", "Keeping the service in step with a repository.")

_MOST_NAMES = 10_000
_EXAMPLE = {
    "sync": {"number": 1, "commit": "9fceb02d0ae598e95dc970b74767f19372d61af8", "committed_at": 1772357400},
    "changes": {"sets": {"prod/network": {"variables": {"size": {"value": 3, "file": "prod.tfvars"}}}}},
}


class RepositoryQuery(Strict):
    managed_by = fields.address("The repository's address.", required=True)


class SyncQuery(RepositoryQuery, WriteQuery):
    pass


class KeptBody(Strict):
    settings = fields.sequence(fields.text(), "The fields that the repository sets.")
    uses = fields.sequence(fields.name(), "The modules that it has the environment use.", most=_MOST_NAMES)


class SyncRecordBody(Strict):
    number = fields.integer("One more than that of the last sync, or 1.", least=1, required=True)
    commit = fields.patterned("[0-9a-f]{40,64}", "is not a git commit's id", 64, allow_none=True)
    committed_at = fields.integer("The commit's time, in seconds since the epoch.", allow_none=True)
    environments = fields.mapping(
        fields.name(),
        fields.nested(KeptBody),
        "What the repository keeps of each environment.",
        validate=fields.at_most(_MOST_NAMES),
    )

    @post_load
    def _record(self, data: dict[str, Any], **_: Any) -> SyncRecord:
        return SyncRecord(**data)


class SyncBody(Strict):
    may_be_compressed = True

    sync = fields.nested(SyncRecordBody, "What to remember of it.", required=True)
    changes = fields.nested(ChangesBody, "As for `POST /changes`.", required=True)


@routes.add("GET", "/syncs", LastSync, query=RepositoryQuery)
def get_last_sync(context: RequestContext, managed_by: str) -> LastSync:
    """Get a repository's last sync"""
    return syncs.get_last_sync(context, managed_by)


@routes.add("POST", "/syncs", Written[Changed], query=SyncQuery, body=SyncBody, example=_EXAMPLE)
def sync(context: RequestContext, body: dict[str, Any], options: WriteOptions) -> Written[Changed]:
    """Make a repository's changes in one revision, and remember its commit

    It is refused with 412 if another sync of the repository came first. The body may be gzipped, with the
    type `application/gzip`. Then it has an archive's limits, and may take as many steps as a write's check.
    """
    changes: ChangeSet = body["changes"]
    return syncs.sync(context, changes, body["sync"], options)
