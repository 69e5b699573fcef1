"""The audit trail and the read log. Their parameters are the API's, so every query has an address."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

from flask import Response

from varstack.api import exports
from varstack.api.schemas.audit import ReadsQuery, VerifyQuery, WritesQuery, search_of
from varstack.console.attempts import Attempt
from varstack.console.forms import read_query
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.model.events import Action
from varstack.model.grants import Permission
from varstack.model.reads import ReadAction
from varstack.model.refusals import RefusalError
from varstack.operations import audit
from varstack.operations.context import Call
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page

pages = Pages()


@dataclass(frozen=True, slots=True)
class _Log:
    template: str
    query: WritesQuery | ReadsQuery
    actions: type[StrEnum]
    fetch: Callable[[Call, audit.Search, Paging], Page[Any]]
    sheet: exports.Sheet[Any]

    def answer(self, call: Call) -> Response:
        """A filter that is refused is shown above its form, to be mended."""
        call.actor.require(Permission.READ)
        try:
            query = read_query(self.query)
            fetch = partial(self.fetch, call, search_of(query))
            if query["format"] in exports.MEDIA_TYPES:
                return exports.export_response(audit.export(fetch), query["format"], self.sheet)
            found, tried = fetch(query["paging"]), Attempt()
        except RefusalError as refusal:
            found, tried = Page([], None), Attempt(refusal=refusal)
        return page(self.template, tried.status, attempt=tried, found=found, actions=list(self.actions))


_WRITES = _Log("audit_writes", WritesQuery(), Action, audit.list_writes, exports.WRITES)
_READS = _Log("audit_reads", ReadsQuery(), ReadAction, audit.list_reads, exports.READS)


@pages.view("/audit", None)
def writes(call: Call) -> Response:
    return _WRITES.answer(call)


@pages.view("/audit/reads", None)
def reads(call: Call) -> Response:
    return _READS.answer(call)


@pages.view("/audit/verify", VerifyQuery)
def verify(call: Call, head: str | None = None) -> Response:
    return page("audit_verify", verdict=audit.verify(call, head), head=head)
