"""Routes for sets, their history, and changes to many at once."""

from typing import Any

from flask import request

from varstack.api.bodies import read_body
from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.changes import ChangesBody
from varstack.api.schemas.common import PageQuery, RevisionQuery, WriteQuery
from varstack.api.schemas.sets import (
    PurgeBody,
    RollbackBody,
    SetBody,
    SetPatch,
)
from varstack.model.audit.events import AuditFilters
from varstack.model.changes.change_set import ChangeSet, Purge
from varstack.model.changes.options import WriteOptions
from varstack.model.changes.set_write import SetWrite
from varstack.model.refusals import Code, RefusalError
from varstack.operations.audit.search import AuditSearch, list_writes
from varstack.operations.changes import bulk
from varstack.operations.changes.bulk import Changed
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.sets import history, reading, writing
from varstack.operations.views.audit import AuditItem
from varstack.operations.views.base import Page
from varstack.operations.views.sets import SetView
from varstack.operations.views.writes import Nothing, Written

routes = Routes("sets", "Stored values, and their history.")

ONE = "/environments/<environment>/sets/<set>"
_SET = {
    "modules": ["network"],
    "variables": {"size": {"value": 3}, "db_password": {"value": "example", "sensitive": True}},
}
_PATCH = {
    "variables": {"size": {"value": 4}, "tags": {"hcl": '{ tier = "gold" }', "merge": True}, "old_name": None}
}
_CHANGES = {
    "sets": {
        "prod/main": {
            "variables": {"size": {"copy_of": {"environment": "staging", "set": "main", "variable": "size"}}}
        }
    }
}
_FILE = {
    "application/octet-stream": {"schema": {"type": "string", "format": "binary"}, "example": "size = 3\n"}
}


class SetQuery(RevisionQuery):
    reveal = fields.flag("Show sensitive values. It needs the resolver role, and goes in the read log.")


class SetsQuery(PageQuery, RevisionQuery):
    inherited = fields.flag("Add the sets that it inherits.")


class ImportQuery(WriteQuery):
    filename = fields.text("The file's name, whose ending tells its format.", required=True)
    sensitive = fields.flag("Mark every imported name sensitive.")
    prune = fields.flag("Remove the entries that the file lacks, but no secret.")


@routes.add("GET", "/environments/<environment>/sets", Page[SetView], query=SetsQuery)
def list_sets(
    context: RequestContext, environment: str, paging: Paging, inherited: bool, revision: int | None = None
) -> Page[SetView]:
    """List an environment's sets"""
    return reading.list_sets(context, environment, paging, inherited, revision)


@routes.add("GET", ONE, SetView, query=SetQuery)
def get_set(
    context: RequestContext, environment: str, set: str, reveal: bool, revision: int | None = None
) -> SetView:
    """Read a set"""
    return reading.get_set(context, environment, set, revision, reveal)


@routes.add("PUT", ONE, Written[SetView], query=WriteQuery, body=SetBody, example=_SET, creates=True)
def put_set(
    context: RequestContext, change: SetWrite, environment: str, set: str, options: WriteOptions
) -> Written[SetView]:
    """Create or replace a set

    What is left out is reset or removed. A redacted entry that is sent back keeps its value.
    """
    return writing.write_set(context, environment, set, change, options)


@routes.add("PATCH", ONE, Written[SetView], query=WriteQuery, body=SetPatch, example=_PATCH)
def patch_set(
    context: RequestContext, change: SetWrite, environment: str, set: str, options: WriteOptions
) -> Written[SetView]:
    """Change part of a set"""
    return writing.write_set(context, environment, set, change, options)


@routes.add("DELETE", ONE, Written[Nothing], query=WriteQuery)
def delete_set(
    context: RequestContext, environment: str, set: str, options: WriteOptions
) -> Written[Nothing]:
    """Delete a set

    Its history stays, and a rollback brings it back.
    """
    return writing.delete_set(context, environment, set, options)


@routes.add(
    "POST",
    f"{ONE}/import",
    Written[SetView],
    query=ImportQuery,
    creates=True,
    raw_body=_FILE,
)
def import_file(
    context: RequestContext,
    environment: str,
    set: str,
    filename: str,
    sensitive: bool,
    prune: bool,
    options: WriteOptions,
) -> Written[SetView]:
    """Merge a file into a set

    It takes `.tfvars`, `.tfvars.json`, and `.env` or shell files of `TF_VAR_` lines.
    The set is made if need be.
    """
    if request.mimetype == "multipart/form-data":
        raise RefusalError(
            Code.UNSUPPORTED_MEDIA_TYPE,
            "Send the file's own bytes, as with curl --data-binary @FILE, not a form.",
        )
    return writing.import_file(
        context,
        environment,
        set,
        filename,
        read_body(context.limits, "request_bytes"),
        options,
        sensitive,
        prune,
    )


@routes.add("GET", f"{ONE}/history", Page[AuditItem], query=PageQuery)
def list_history(context: RequestContext, environment: str, set: str, paging: Paging) -> Page[AuditItem]:
    """List a set's changes, newest first"""
    return list_writes(context, AuditSearch(AuditFilters(set=set), environment), paging)


@routes.add(
    "POST", f"{ONE}/rollback", Written[SetView], query=WriteQuery, body=RollbackBody, example={"revision": 41}
)
def roll_back(
    context: RequestContext, body: dict[str, Any], environment: str, set: str, options: WriteOptions
) -> Written[SetView]:
    """Make a set what it was, as a new revision"""
    return history.roll_back(context, environment, set, history.Rollback(**body), options)


@routes.add(
    "POST",
    f"{ONE}/purge",
    Written[Nothing],
    query=WriteQuery,
    body=PurgeBody,
    example={"variables": ["db_password"]},
)
def purge(
    context: RequestContext, body: dict[str, Any], environment: str, set: str, options: WriteOptions
) -> Written[Nothing]:
    """Destroy every version of some values

    The current version goes too, unless it is kept. It cannot be undone, and past answers that need the
    values give 410.
    """
    return history.purge(context, Purge(environment, set, **body), options)


@routes.add("POST", "/changes", Written[Changed], query=WriteQuery, body=ChangesBody, example=_CHANGES)
def apply_changes(context: RequestContext, wanted: ChangeSet, options: WriteOptions) -> Written[Changed]:
    """Change many modules, environments and sets in one revision

    All of it is written, or none. `If-Match` takes the newest revision of the whole store.
    """
    return bulk.apply_changes(context, wanted, options)
