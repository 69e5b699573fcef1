"""An environment: what it inherits, its modules and sets, and what pipelines override."""

from flask import Response

from varstack.api.schemas.common import PageQuery
from varstack.console.family_tree import NODE_HEIGHT, lay_out
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.console.states import states_of
from varstack.console.wave_drawing import draw_waves
from varstack.operations.audit.search import list_overrides
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import ancestry, get_environment, readable_environments
from varstack.operations.modules.reading import list_modules
from varstack.operations.paging import Paging
from varstack.operations.resolution.statuses import status
from varstack.operations.runs.pending import with_applies
from varstack.operations.sets.reading import sets_by_precedence

pages = Pages()


@pages.view("/environments/<environment>", PageQuery)
def environment(context: RequestContext, environment: str, paging: Paging) -> Response:
    """`paging` is for the overrides."""
    view = get_environment(context, environment)
    others = readable_environments(context)
    listing = with_applies(context, status(context, WHOLE, environment))
    return page(
        "environment",
        environment=view,
        tree=lay_out(ancestry(context, environment)),
        node_height=NODE_HEIGHT,
        children=[other.name for other in others if environment in other.settings.inherits],
        statuses=listing.items,
        states=states_of(listing.items),
        drawing=draw_waves(environment, listing.items),
        cut_short=listing.next is not None,
        available=[] if view.uses else list_modules(context, WHOLE).items,
        sets=sets_by_precedence(context, environment),
        overrides=list_overrides(context, environment, paging),
    )
