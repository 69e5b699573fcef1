"""Routes for runs, and for what was applied."""

from datetime import datetime
from functools import partial
from http import HTTPStatus
from typing import Any

from flask import Response

from varstack.api import exports
from varstack.api.routing import Routes, render
from varstack.api.schemas.runs import AppliedQuery, FinishBody, RunBody, RunsQuery
from varstack.model.runs.run import RunFilters
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.runs import detail, finishing, reading, starting
from varstack.operations.views.base import Page
from varstack.operations.views.runs import RunDetail, RunView, StartedRun

routes = Routes("runs", "What Terraform planned and applied.")

_RUN = {"environment": "prod", "module": "network", "command": "apply", "revision": 1}


@routes.add("POST", "/runs", StartedRun, body=RunBody, example=_RUN, creates=True)
def start_run(context: RequestContext, request: starting.RunRequest) -> Response:
    """Record that a run begins

    Call it after the fetch and before Terraform. It makes no revision.
    """
    response = render(starting.start_run(context, request))
    response.status_code = HTTPStatus.CREATED
    return response


@routes.add("POST", "/runs/<id>/heartbeat", RunView)
def heartbeat(context: RequestContext, id: str) -> RunView:
    """Say that a run goes on

    After five minutes without this, its status is `unknown`. It can still be finished.
    """
    return finishing.heartbeat(context, id)


@routes.add("POST", "/runs/<id>/finish", RunView, body=FinishBody, example={"exit_status": 0})
def finish_run(context: RequestContext, body: dict[str, Any], id: str) -> RunView:
    """Record how a run ended

    Only the actor who began it may, and only once.
    """
    return finishing.finish_run(context, id, **body)


@routes.add("GET", "/runs", Page[RunView], query=RunsQuery, other_answers=exports.STREAMS)
def list_runs(context: RequestContext, **query: Any) -> Page[RunView] | Response:
    """List runs, newest first"""
    filters = RunFilters(**{name: value for name, value in query.items() if name not in ("paging", "format")})
    return exports.page_or_stream(partial(reading.list_runs, context, filters), query, exports.RUNS)


@routes.add("GET", "/runs/<id>", RunDetail)
def get_run(context: RequestContext, id: str) -> RunDetail:
    """Show a run, its values, and the revisions that altered them since the apply before"""
    return detail.get_run_detail(context, id)


@routes.add("GET", "/applied", Page[RunView], query=AppliedQuery)
def list_applied(
    context: RequestContext, environment: str | None, module: str | None, at: datetime | None, paging: Paging
) -> Page[RunView]:
    """List each pair's last whole, successful apply"""
    return reading.list_applied(context, environment, module, at, paging)
