"""The first page: every environment by every module, and what changed last."""

from collections import Counter

from flask import Response, request

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console.formatting import health
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import WHOLE, Pages
from varstack.model.events import Filters
from varstack.model.grants import Permission
from varstack.operations import audit, environments, modules, overview
from varstack.operations.context import Call
from varstack.operations.paging import Paging

pages = Pages()
_LATEST = Paging(limit=8)


class OpenQuery(Strict):
    environment = fields.name(required=True)
    module = fields.name(required=True)


@pages.view("/")
def home(call: Call) -> Response:
    if not call.actor.may(Permission.READ):
        return page("home_limited", actor=call.actor)
    owners = environments.list_environments(call, WHOLE).items
    statuses = overview.status(call, WHOLE).items
    states = {(found.environment, found.module): health(found.diagnostics) for found in statuses}
    amiss = [found for found in statuses if states[found.environment, found.module] != "valid"]
    return page(
        "home",
        environments=owners,
        modules=sorted({found.module for found in statuses}),
        states=states,
        counts=Counter(states.values()),
        amiss=sorted(amiss, key=lambda found: found.valid),
        uploaded=bool(statuses or modules.list_modules(call, Paging(limit=1)).items),
        latest=audit.list_writes(call, audit.Search(Filters()), _LATEST).items,
        origin=request.url_root.rstrip("/"),
    )


@pages.view("/open", OpenQuery)
def open_values(call: Call, environment: str, module: str) -> Response:
    """For a form, which can't put its fields in a path."""
    return see_other(url("values", environment=environment, module=module))
