"""Declaring a page. All but a public one need a sign-in, and every POST is checked for its CSRF proof."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from flask import Blueprint, Response, request

from varstack.api.parsing import load
from varstack.api.routing import PathNames
from varstack.api.schemas.common import NoParameters
from varstack.api.schemas.fields import Strict
from varstack.console import cookies
from varstack.console.forms import Form, read_form, read_query
from varstack.console.rendering import see_other, url, url_here
from varstack.console.resending import earlier_answer, with_id_of
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page

T = TypeVar("T")
PageHandler = TypeVar("PageHandler", bound=Callable[..., Response])
# For lists that a page needs whole.
WHOLE = Paging(limit=1_000_000)
_PATH_NAMES = PathNames()


@dataclass
class Pages:
    """A group of pages. A page's address is `url` of its handler's name."""

    _rules: list[tuple[str, str, Callable[..., Response], tuple[str, ...]]] = field(default_factory=list)

    def view(
        self, path: str, query: type[Strict] | None = NoParameters
    ) -> Callable[[PageHandler], PageHandler]:
        """The handler gets the call, and then the path's names and the loaded parameters as keywords.

        With no `query`, it reads the parameters itself.
        """
        return partial(self._add, path, partial(_view, query() if query else None), ("GET",))

    def form(self, path: str, query: type[Strict] = NoParameters) -> Callable[[PageHandler], PageHandler]:
        """Like `view`, for a page that posts to itself. After the call comes the form, or None for a GET."""
        return partial(self._add, path, partial(_form, query()), ("GET", "POST"))

    def public(self, path: str) -> Callable[[PageHandler], PageHandler]:
        """The handler gets only the path's names, and makes its own checks."""
        return partial(
            self._add,
            path,
            lambda handler, **names: handler(**load(_PATH_NAMES, names, "path's")),
            ("GET", "POST"),
        )

    def register(self, blueprint: Blueprint) -> None:
        for path, name, view, methods in self._rules:
            blueprint.add_url_rule(path, name, view, methods=methods, provide_automatic_options=False)

    def _add(
        self, path: str, serve: Callable[..., Response], methods: tuple[str, ...], handler: PageHandler
    ) -> PageHandler:
        self._rules.append((path, handler.__name__, partial(serve, handler), methods))
        return handler


def page_of(items: list[T], start: int, size: int) -> Page[T]:
    """One page of a list that a handler has whole. Its cursor is an index."""
    end = start + size
    return Page(items[start:end], str(end) if end < len(items) else None)


def to_sign_in() -> Response:
    """A form that was sent is refused instead, but for signing out: a redirect would drop it
    without a word.
    """
    if request.method == "POST" and request.endpoint != "console.account":
        raise RefusalError(Code.UNAUTHORIZED, "Your session has ended, so nothing was changed.")
    # A download would leave the browser on the sign-in page, so an export leads back to its own.
    here = url_here(format=None, cursor=request.args.get("cursor")).removeprefix(request.script_root)
    return see_other(url("sign_in", next=here if here != "/" and request.method != "POST" else None))


def _view(query: Strict | None, handler: Callable[..., Response], /, **names: str) -> Response:
    context = cookies.resume_session()
    if context is None:
        return to_sign_in()
    return handler(context, **load(_PATH_NAMES, names, "path's"), **(read_query(query) if query else {}))


def _form(query: Strict, handler: Callable[..., Response], /, **names: str) -> Response:
    def with_form(context: RequestContext, **arguments: object) -> Response:
        form: Form | None = None
        if request.method == "POST":
            form = read_form(context.limits)
            cookies.check_proof(cookies.SESSION, form[cookies.PROOF_FIELD])
            if form["intent"] in ("save", "propose"):
                context = with_id_of(form, context)
                if answer := earlier_answer(form, context):
                    return answer
        return handler(context, form, **arguments)

    return _view(query, with_form, **names)
