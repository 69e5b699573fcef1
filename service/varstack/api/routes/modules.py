"""Routes for modules and their versions."""

from typing import Any

from flask import request

from varstack.api.bodies import check_size, parse_json, read_body
from varstack.api.parsing import load
from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery, WriteQuery
from varstack.api.schemas.fields import Strict
from varstack.engine.bundle.dialects import Dialect
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import RequestContext
from varstack.operations.modules import reading
from varstack.operations.modules.uploading import Packing, upload_archive, upload_files
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page
from varstack.operations.views.modules import ModuleView, VersionSummary, VersionView
from varstack.operations.views.writes import Written

routes = Routes("modules", "Immutable versions of Terraform root modules.")

_ARCHIVE_TYPES = (
    "application/gzip",
    "application/x-gzip",
    "application/x-tar",
    "application/x-gtar",
    "application/zip",
)
_GZIP_MAGIC = b"\x1f\x8b"
_DIALECT = "With opentofu, `.tofu` files and OpenTofu's functions count. By default terraform."


class FilesBody(Strict):
    files = fields.mapping(None, fields.string(), "The module's files by name.", required=True)
    path = fields.text("The root's folder among the files, if they hold folders above it.")
    dialect = fields.choice(Dialect, _DIALECT)


class UploadQuery(WriteQuery):
    path = fields.text("The root's folder inside the archive.", load_default=None)
    dialect = fields.choice(Dialect, _DIALECT, load_default=None)


_FILES = FilesBody()
_UPLOAD_CONTENT: dict[str, Any] = {
    "application/json": {
        "schema": _FILES,
        "example": {"files": {"variables.tf": 'variable "size" {\n  type = number\n}\n'}},
    },
    "application/gzip": {"schema": {"type": "string", "format": "binary"}},
}


@routes.add("GET", "/modules", Page[ModuleView], query=PageQuery)
def list_modules(context: RequestContext, paging: Paging) -> Page[ModuleView]:
    """List modules"""
    return reading.list_modules(context, paging)


@routes.add("GET", "/modules/<module>", ModuleView)
def get_module(context: RequestContext, module: str) -> ModuleView:
    """Read a module"""
    return reading.get_module(context, module)


@routes.add("GET", "/modules/<module>/versions", Page[VersionSummary], query=PageQuery)
def list_versions(context: RequestContext, module: str, paging: Paging) -> Page[VersionSummary]:
    """List a module's versions, newest first"""
    return reading.list_versions(context, module, paging)


@routes.add("GET", "/modules/<module>/versions/<version>", VersionView)
def get_version(context: RequestContext, module: str, version: str) -> VersionView:
    """Read a version's declarations

    The version may be `latest`.
    """
    return reading.get_version(context, module, version)


@routes.add(
    "PUT",
    "/modules/<module>/versions/<version>",
    Written[VersionView],
    query=UploadQuery,
    creates=True,
    raw_body=_UPLOAD_CONTENT,
)
def upload_version(
    context: RequestContext,
    module: str,
    version: str,
    path: str | None,
    dialect: Dialect | None,
    options: WriteOptions,
) -> Written[VersionView]:
    """Upload a version

    Send its files as JSON, or a tar.gz. The same content again gives 200, and other content 409.
    Of the folders beside the root's, only those that it reaches are kept, and of `.terraform` only the
    installed children. Tfvars, `.env` and state files and `.git` are dropped.
    """
    limits = context.limits
    body = read_body(limits, "request_bytes" if request.is_json else "archive_bytes")
    if body.startswith(_GZIP_MAGIC) or request.mimetype in _ARCHIVE_TYPES:
        return upload_archive(context, module, version, body, options, Packing(path or "", dialect))
    if path is not None:
        raise RefusalError(
            Code.INVALID_REQUEST,
            'The parameter "path" picks a folder of a tar.gz, but the body is not one. '
            "In JSON it is a field.",
        )
    check_size(len(body), limits, "request_bytes")
    given = load(_FILES, parse_json(body, limits))
    if dialect and given.setdefault("dialect", dialect) is not dialect:
        raise RefusalError(Code.INVALID_REQUEST, "The body and the query name different dialects. Give one.")
    files = {name: text.encode() for name, text in given["files"].items()}
    return upload_files(
        context, module, version, files, options, Packing(given.get("path", ""), given.get("dialect"))
    )
