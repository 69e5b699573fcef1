"""One search for variables, environments, modules and sets."""

from flask import Response

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.operations.context import RequestContext
from varstack.operations.search import search as find

pages = Pages()


class SearchQuery(Strict):
    q = fields.line(200, load_default="")


@pages.view("/search", SearchQuery)
def search(context: RequestContext, q: str) -> Response:
    return page("search", q=q, found=find(context, q))
