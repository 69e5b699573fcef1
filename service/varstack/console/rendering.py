"""Templates, addresses, and the headers that every page has."""

import re
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

from flask import Response, request, url_for
from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.ext import Extension

from varstack.console import assets, cookies, folding, formatting, wording
from varstack.console.flashes import current_notice
from varstack.console.forms import OPEN, SAVED
from varstack.console.messages import is_ours, own_words
from varstack.console.states import MEANINGS
from varstack.console.value_tree import has_parts, searched_text, size_as_tree, tree_of
from varstack.model.access.grants import Permission
from varstack.model.refusals import RefusalError
from varstack.operations.changes.review import is_reviewed
from varstack.operations.paging import Paging
from varstack.operations.review.reading import ProposalFilters, list_proposals
from varstack.scheduler import BusyError

BLUEPRINT = "console"
_MOST_COUNTED = 20
_POLICY = {
    "default-src": "'none'",
    "style-src": "'self'",
    "script-src": "'self'",
    "img-src": "'self'",
    "connect-src": "'self'",
    "form-action": "'self'",
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
}
_HEADERS = {
    "Content-Security-Policy": "; ".join(map(" ".join, _POLICY.items())),
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def url(page_name: str, /, **arguments: Any) -> str:
    """A page's address. Arguments that are None are left out."""
    return url_for(f"{BLUEPRINT}.{page_name}", **arguments)


def url_here(**changes: Any) -> str:
    """This page, with some parameters changed. It starts from the first item, unless `cursor` is one."""
    kept = {name: values for name, values in request.args.lists() if any(values)}
    wanted = {**kept, SAVED: None, OPEN: None, "cursor": None, **changes}
    # The request's parameters never go to url_for, which would take some of their names as its own options.
    query = urlencode({name: value for name, value in wanted.items() if value is not None}, doseq=True)
    return quote(request.script_root + request.path) + (f"?{query}" if query else "")


def page(template: str, status: int = HTTPStatus.OK, /, **shown: object) -> Response:
    text = _TEMPLATES.get_template(f"{template}.html").render(shown)
    return Response(text, status, _HEADERS, mimetype="text/html")


def see_other(address: str) -> Response:
    return Response(status=HTTPStatus.SEE_OTHER, headers={**_HEADERS, "Location": address})


def _may(permission: str, environment: str | None = None, module: str | None = None) -> bool:
    context = cookies.current_context()
    return context is not None and context.actor.may(Permission[permission.upper()], environment, module)


def _reviewed(environment: str, with_descendants: bool = True) -> bool:
    context = cookies.current_context()
    return context is not None and is_reviewed(context, environment, with_descendants)


def _waiting() -> str | None:
    """How many proposals wait for this person. An error's own page must not fail for it."""
    context = cookies.current_context()
    with suppress(RefusalError, BusyError):
        if context and context.actor.may(Permission.APPROVE):
            page = list_proposals(context, ProposalFilters(waiting=True), Paging(_MOST_COUNTED))
            return f"{len(page.items)}{'+' if page.next else ''}" if page.items else None
    return None


class _Unindented(Extension):
    """Shortens the templates' own indentation, which would be a fifth of a long page."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"(?m)^ +(?=[<{])", " ", source)


_TEMPLATES = Environment(
    extensions=[_Unindented],
    loader=PackageLoader("varstack.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(formatting.FILTERS | wording.FILTERS)
_TEMPLATES.filters.update(own_words=own_words, is_ours=is_ours)
_TEMPLATES.tests["given"] = formatting.is_given
_TEMPLATES.globals.update(
    url=url,
    url_here=url_here,
    may=_may,
    request=request,
    current_context=cookies.current_context,
    current_notice=current_notice,
    reviewed=_reviewed,
    waiting=_waiting,
    shows_everything=folding.shows_everything,
    fold_key=folding.fold_key,
    size_as_tree=size_as_tree,
    has_parts=has_parts,
    searched_text=searched_text,
    MEANINGS=MEANINGS,
    tree_of=tree_of,
    asset=lambda name: url("asset", name=name, v=assets.edition()),
    session_proof=cookies.session_proof,
)
