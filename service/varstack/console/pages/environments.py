"""An environment: what it inherits, its modules and sets, and what pipelines override."""

from flask import Response

from varstack.api.schemas.common import PageQuery
from varstack.console.family_tree import NODE_HEIGHT, lay_out
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.operations import audit, environments, modules, overview, surroundings
from varstack.operations.context import Call
from varstack.operations.paging import Paging

pages = Pages()


@pages.view("/environments/<environment>", PageQuery)
def environment(call: Call, environment: str, paging: Paging) -> Response:
    """`paging` is for the overrides."""
    found = environments.get_environment(call, environment)
    others = environments.readable_environments(call)
    judged = overview.status(call, WHOLE, environment)
    return page(
        "environment",
        environment=found,
        tree=lay_out(surroundings.ancestry(call, environment)),
        node_height=NODE_HEIGHT,
        children=[other.name for other in others if environment in other.settings.inherits],
        statuses=judged.items,
        cut_short=judged.next is not None,
        available=[] if found.uses else modules.list_modules(call, WHOLE).items,
        sets=surroundings.sets_by_precedence(call, environment),
        overrides=audit.list_overrides(call, environment, paging),
    )
