"""Routes for the audit trail and the read log."""

from functools import partial
from typing import Any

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
from varstack.operations.views.base import Page

routes = Routes("audit", "Who changed, and who read, what.")


@routes.add("GET", "/audit", Page[AuditItem], query=WritesQuery, other_answers=exports.STREAMS)
def list_writes(context: RequestContext, **query: Any) -> Page[AuditItem] | Response:
    """List writes, newest first"""
    return exports.page_or_stream(
        partial(search.list_writes, context, search_of(query)), query, exports.WRITES
    )


@routes.add("GET", "/audit/reads", Page[ReadItem], query=ReadsQuery, other_answers=exports.STREAMS)
def list_reads(context: RequestContext, **query: Any) -> Page[ReadItem] | Response:
    """List fetches and reports, newest first"""
    return exports.page_or_stream(partial(search.list_reads, context, search_of(query)), query, exports.READS)


@routes.add("GET", "/audit/verify", Verification, query=VerifyQuery)
def verify(context: RequestContext, head: str | None = None) -> Verification:
    """Check the audit chain against every row that it covers"""
    return search.verify(context, head)


@routes.add("GET", "/environments/<environment>/overrides", Page[Override], query=PageQuery)
def list_overrides(context: RequestContext, environment: str, paging: Paging) -> Page[Override]:
    """List the stored values that pipelines override"""
    return search.list_overrides(context, environment, paging)
