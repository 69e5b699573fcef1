"""The audit trail and the read log. Their parameters are the API's, so every query has an address."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

from flask import Response, request

from varstack.api import exports
from varstack.api.schemas.audit import ReadsQuery, VerifyQuery, WritesQuery, search_of
from varstack.console.attempts import Attempt
from varstack.console.audit_filters import retyped, why_empty
from varstack.console.forms import read_query
from varstack.console.rendering import page, see_other, url_here
from varstack.console.routing import Pages
from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action
from varstack.model.audit.reads import ReadAction
from varstack.model.refusals import RefusalError
from varstack.operations.audit import search
from varstack.operations.audit.search import AuditSearch
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page

pages = Pages()
_MOST_ITEMS = 200


@dataclass(frozen=True, slots=True)
class _Log:
    template: str
    query: WritesQuery | ReadsQuery
    actions: type[StrEnum]
    fetch: Callable[[RequestContext, AuditSearch, Paging], Page[Any]]
    sheet: exports.Sheet[Any]

    def answer(self, context: RequestContext) -> Response:
        """A filter that is refused is shown above its form, to be mended."""
        context.actor.require(Permission.READ)
        if changes := retyped(request.args):
            return see_other(url_here(**changes))
        reasons: list[str] = []
        try:
            query = read_query(self.query)
            fetch = partial(self.fetch, context, search_of(query))
            if query["format"] in exports.MEDIA_TYPES:
                return exports.export_response(search.export(fetch), query["format"], self.sheet)
            found, tried = fetch(query["paging"]), Attempt()
            reasons = [] if found.items else why_empty(context, query)
        except RefusalError as refusal:
            found, tried = Page([], None), Attempt(refusal=refusal)
        return page(
            self.template,
            tried.status,
            attempt=tried,
            found=found,
            reasons=reasons,
            actions=list(self.actions),
        )


_WRITES = _Log("audit_writes", WritesQuery(), Action, search.list_writes, exports.WRITES)
_READS = _Log("audit_reads", ReadsQuery(), ReadAction, search.list_reads, exports.READS)


@pages.view("/audit", None)
def writes(context: RequestContext) -> Response:
    return _WRITES.answer(context)


@pages.view("/audit/reads", None)
def reads(context: RequestContext) -> Response:
    return _READS.answer(context)


@pages.view("/revisions/<revision>")
def revision(context: RequestContext, revision: int) -> Response:
    """Where a webhook's link leads."""
    context.snapshot_at(revision)
    return page(
        "revision",
        revision=revision,
        items=search.writes_of_revision(context, revision, _MOST_ITEMS),
        most=_MOST_ITEMS,
    )


@pages.view("/audit/verify", VerifyQuery)
def verify(context: RequestContext, head: str | None = None) -> Response:
    return page("audit_verify", verdict=search.verify(context, head), head=head)
