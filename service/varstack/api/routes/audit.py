"""Routes for the audit trail and the read log."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from flask import Response

from varstack.api import exports
from varstack.api.routing import Routes
from varstack.api.schemas.audit import ReadsQuery, VerifyQuery, WritesQuery, search_of
from varstack.api.schemas.common import PageQuery
from varstack.model.audit.reads import Override
from varstack.operations.audit import search
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.views.audit import AuditItem, ReadItem, Verification
from varstack.operations.views.base import Page, View

V = TypeVar("V", bound=View)
routes = Routes("audit", "Who changed, and who read, what.")

_STREAMS = {"content": {media: {"schema": {"type": "string"}} for media in exports.MEDIA_TYPES.values()}}


@routes.add("GET", "/audit", Page[AuditItem], query=WritesQuery, other_answers=_STREAMS)
def list_writes(context: RequestContext, **query: Any) -> Page[AuditItem] | Response:
    """List writes, newest first"""
    return _page_or_stream(partial(search.list_writes, context, search_of(query)), query, exports.WRITES)


@routes.add("GET", "/audit/reads", Page[ReadItem], query=ReadsQuery, other_answers=_STREAMS)
def list_reads(context: RequestContext, **query: Any) -> Page[ReadItem] | Response:
    """List fetches and reports, newest first"""
    return _page_or_stream(partial(search.list_reads, context, search_of(query)), query, exports.READS)


@routes.add("GET", "/audit/verify", Verification, query=VerifyQuery)
def verify(context: RequestContext, head: str | None = None) -> Verification:
    """Check the audit chain against every row that it covers"""
    return search.verify(context, head)


@routes.add("GET", "/environments/<environment>/overrides", Page[Override], query=PageQuery)
def list_overrides(context: RequestContext, environment: str, paging: Paging) -> Page[Override]:
    """List the stored values that pipelines override"""
    return search.list_overrides(context, environment, paging)


def _page_or_stream(
    fetch: Callable[[Paging], Page[V]], query: dict[str, Any], sheet: exports.Sheet[V]
) -> Page[V] | Response:
    if query["format"] == "json":
        return fetch(query["paging"])
    return exports.export_response(search.export(fetch, query["paging"].cursor), query["format"], sheet)
