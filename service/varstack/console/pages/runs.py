"""Runs of Terraform: the list, what was applied at a time, and one run."""

from datetime import datetime
from typing import Any

from flask import Response

from varstack.api import exports
from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery
from varstack.api.schemas.runs import RunsQuery
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.console.suggestions import filter_suggestions
from varstack.model.runs.run import Command, RunFilters, RunStatus
from varstack.operations.audit.search import export
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.runs.detail import get_run_detail
from varstack.operations.runs.reading import list_applied, list_runs

pages = Pages()


class AppliedPageQuery(PageQuery):
    environment = fields.name(load_default=None)
    module = fields.name(load_default=None)
    at = fields.time("As of this time.", load_default=None)


@pages.view("/runs", RunsQuery)
def run_list(context: RequestContext, paging: Paging, format: str, **filters: Any) -> Response:
    wanted = RunFilters(**filters)
    if format in exports.MEDIA_TYPES:
        return exports.export_response(
            export(lambda part: list_runs(context, wanted, part)), format, exports.RUNS
        )
    runs = list_runs(context, wanted, paging)
    suggestions = filter_suggestions(context, (run.actor for run in runs.items))
    return page("runs", runs=runs, commands=list(Command), statuses=list(RunStatus), suggestions=suggestions)


@pages.view("/applied", AppliedPageQuery)
def applied(
    context: RequestContext, paging: Paging, environment: str | None, module: str | None, at: datetime | None
) -> Response:
    runs = list_applied(context, environment, module, at, paging)
    return page("applied", runs=runs, at=at, suggestions=filter_suggestions(context, ()))


@pages.view("/runs/<id>")
def run(context: RequestContext, id: str) -> Response:
    return page("run", run=get_run_detail(context, id))
