"""The audit trail and the read log. Their parameters are the API's, so every query has an address."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

from flask import Response, request

from varstack.api import exports
from varstack.api.schemas.audit import ReadsQuery, VerifyQuery, WritesQuery, search_of
from varstack.console.attempts import WriteAttempt
from varstack.console.forms import read_query
from varstack.console.rendering import page, see_other, url_here
from varstack.console.routing import Pages
from varstack.console.suggestions import filter_suggestions
from varstack.engine.suggestions import did_you_mean
from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action
from varstack.model.audit.reads import ReadAction
from varstack.model.refusals import RefusalError
from varstack.operations.audit import search
from varstack.operations.audit.search import AuditSearch
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.search import all_names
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
            results, tried = fetch(query["paging"]), WriteAttempt()
            reasons = [] if results.items else why_empty(context, query)
        except RefusalError as refusal:
            results, tried = Page([], None), WriteAttempt(refusal=refusal)
        return page(
            self.template,
            tried.status,
            attempt=tried,
            found=results,
            reasons=reasons,
            actions=list(self.actions),
            suggestions=filter_suggestions(context, (item.actor for item in results.items)),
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


def retyped(asked: Mapping[str, str]) -> dict[str, str]:
    """The fields to change, where one has `environment/set`, as pages show a set."""
    for field in ("set", "environment"):
        environment, slash, name = asked.get(field, "").strip().partition("/")
        if slash and "/" not in name:
            return {"environment": environment, "set": name}
    return {}


def why_empty(context: RequestContext, query: Mapping[str, Any]) -> list[str]:
    return list(_reasons(context, query))


def _reasons(context: RequestContext, query: Mapping[str, Any]) -> Iterator[str]:
    if query.get("since") and query.get("until") and query["since"] >= query["until"]:
        yield "“From” is not earlier than “Before”, so no time lies between. A date alone is its midnight."
    known = all_names(context)
    names = {
        "environment": known.environments,
        "set": [place.partition("/")[2] for place in known.sets],
        "module": known.modules,
        "variable": known.variables,
    }
    for kind, existing in names.items():
        if (name := query.get(kind)) and name not in existing:
            yield f'No {kind} is named "{name}" now. {did_you_mean(name, existing)}'.strip()
    if query.get("actor"):
        yield "An actor is matched by its whole name, in its own case, such as okta:name@example.com."
    if query.get("environment") and not query["inherited"]:
        yield "What the environment inherits is under its ancestors, which the box above adds."
