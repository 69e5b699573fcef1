"""Routes for rules."""

from typing import Any

from varstack.api.examples import RULE
from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery, WriteQuery
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.rules import RuleTextBody
from varstack.model.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.rules import managing
from varstack.operations.views.base import Page
from varstack.operations.views.rules import ListedRule, RuleView
from varstack.operations.views.writes import Nothing, Written

routes = Routes("rules", "A company's own rules over final values.")

ONE = "/rules/<name>"


class RuleQuery(Strict):
    managed_by = fields.address(
        "The repository that keeps it. Without this, it is an admin's.", load_default=None
    )


@routes.add("GET", "/rules", Page[ListedRule], query=PageQuery)
def list_rules(context: RequestContext, paging: Paging) -> Page[ListedRule]:
    """List the rules, an admin's and the repositories'"""
    return managing.list_rules(context, paging)


@routes.add("GET", ONE, RuleView, query=RuleQuery)
def get_rule(context: RequestContext, name: str, managed_by: str | None) -> RuleView:
    """Read a rule"""
    return managing.get_rule(context, name, managed_by)


@routes.add("PUT", ONE, Written[RuleView], query=WriteQuery, body=RuleTextBody, example=RULE, creates=True)
def put_rule(
    context: RequestContext, body: dict[str, Any], name: str, options: WriteOptions
) -> Written[RuleView]:
    """Create or replace a rule that holds for all modules

    It needs `force` if stored values fail it, and the review of each environment that it covers.
    """
    return managing.put_rule(context, name, body["text"], options)


@routes.add("DELETE", ONE, Written[Nothing], query=WriteQuery)
def delete_rule(context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
    """Delete an admin's rule"""
    return managing.delete_rule(context, name, options)
