"""Pages for a pair's final values and why each wins, and for where one variable is used."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus

from flask import Response

from varstack.api.problems import STATUS
from varstack.api.requests import public_url
from varstack.api.schemas import fields
from varstack.api.schemas.common import RevisionQuery
from varstack.api.schemas.fields import Strict
from varstack.console.formatting import health, variables_of
from varstack.console.rendering import page, see_other, url_here
from varstack.console.routing import WHOLE, Pages, page_of
from varstack.console.states import states_of
from varstack.console.value_tree import searched_text
from varstack.engine.diagnostics import SourceKind
from varstack.model.access.grants import Permission
from varstack.model.audit.events import AuditFilters
from varstack.model.refusals import Code, RefusalError
from varstack.model.runs.run import RunFilters
from varstack.operations.audit.search import AuditSearch, list_writes, revision_of_time
from varstack.operations.context import RequestContext
from varstack.operations.modules.variables import variable_usage
from varstack.operations.paging import Paging
from varstack.operations.resolution.status_report import status_report
from varstack.operations.resolution.statuses import status
from varstack.operations.runs.differences import diff
from varstack.operations.runs.outputs import get_outputs
from varstack.operations.runs.pending import with_applies
from varstack.operations.runs.reading import list_runs
from varstack.operations.sets.reading import list_sets
from varstack.operations.views.base import Page
from varstack.operations.views.diagnostics import DiagnosticView
from varstack.operations.views.overview import Difference, Status
from varstack.operations.views.reports import Report, VariableReport
from varstack.operations.views.runs import RunView

pages = Pages()
_RECENT = Paging(limit=30)
_MOST_LINES = 200
_RUNS = Paging(limit=5)
_DIFFERENCES = Paging(limit=50)
_STATES = ("broken", "warning", "valid")


@dataclass(frozen=True, slots=True)
class Line:
    """One variable's row."""

    name: str
    variable: VariableReport
    diagnostics: list[DiagnosticView]

    @property
    def state(self) -> str:
        return health(self.diagnostics)

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, test in KINDS.items() if test(self)]

    @property
    def searched(self) -> str:
        """What the text filter looks in."""
        source = self.variable.source
        place = f"{source.environment}/{source.name}" if source and source.environment else ""
        return " ".join((self.name, place, searched_text(self.variable))).lower()

    def matches(self, text: str, kind: str | None) -> bool:
        return (not kind or KINDS[kind](self)) and all(word in self.searched for word in text.lower().split())

    def comes_from(self, kind: SourceKind) -> bool:
        return self.variable.source is not None and self.variable.source.kind is kind


@dataclass(frozen=True, slots=True)
class Applying:
    """What was applied of a pair, and how it differs from what is stored. An unused one has no `status`."""

    status: Status | None
    state: str | None
    differences: Page[Difference]
    runs: Page[RunView]


KINDS: dict[str, Callable[[Line], bool]] = {
    "set": lambda line: line.comes_from(SourceKind.SET),
    "default": lambda line: line.comes_from(SourceKind.DEFAULT),
    "sensitive": lambda line: line.variable.sensitive or line.variable.ephemeral,
    "failing": lambda line: line.state != "valid",
}


class VariableQuery(Strict):
    cursor = fields.integer(strict=False)


class ValuesQuery(RevisionQuery):
    version = fields.version()
    q = fields.text()
    show = fields.word(tuple(KINDS))
    at = fields.time("The values as they were at this time.")
    cursor = fields.integer(strict=False)


@pages.view("/environments/<environment>/modules/<module>", ValuesQuery)
def values(
    context: RequestContext,
    environment: str,
    module: str,
    revision: int | None = None,
    version: str | None = None,
    q: str = "",
    show: str | None = None,
    at: datetime | None = None,
    cursor: int = 0,
) -> Response:
    if at:
        return see_other(url_here(at=None, revision=revision_of_time(context, at)))
    refusal = None
    try:
        report, supplied = status_report(context, environment, module, version, revision)
    except RefusalError as failure:
        if revision is None or failure.code is Code.FORBIDDEN:
            raise
        refusal, revision, version = failure, None, None
        report, supplied = status_report(context, environment, module, None, None)
    lines = _lines(report)
    is_present = report.revision == context.head.revision and not version
    history, sets = [], {}
    if context.actor.may(Permission.READ, environment):
        history = list_writes(context, AuditSearch(AuditFilters(), environment, True), _RECENT).items
        sets = {
            (variable_set.environment, variable_set.name): variable_set
            for variable_set in list_sets(context, environment, WHOLE, True, revision).items
        }
    return page(
        "values",
        STATUS[refusal.code] if refusal else HTTPStatus.OK,
        refusal=refusal,
        supplied=supplied,
        sets=sets,
        report=report,
        total=len(lines),
        lines=page_of([line for line in lines if line.matches(q, show)], cursor, _MOST_LINES),
        applying=_applying(context, environment, module) if is_present else None,
        published=get_outputs(context, environment, module, revision).outputs,
        origin=public_url(),
        counts={kind: sum(map(test, lines)) for kind, test in KINDS.items()},
        general=[
            diagnostic
            for diagnostic in report.diagnostics
            if report.variables.keys().isdisjoint(variables_of(diagnostic))
        ],
        history={item.revision: item for item in history},
        past=report.revision != context.head.revision,
        revision=revision,
        version=version,
        q=q,
        show=show,
    )


@pages.view("/variables/<variable>", VariableQuery)
def variable(context: RequestContext, variable: str, cursor: int = 0) -> Response:
    usage = variable_usage(context, variable)
    return page("variable", found=usage, places=page_of(usage.set, cursor, _MOST_LINES))


def _applying(context: RequestContext, environment: str, module: str) -> Applying:
    runs = list_runs(context, RunFilters(environment, module), _RUNS)
    item, state, differences = None, None, Page[Difference]([], None)
    if context.actor.may(Permission.READ, environment):
        statuses = with_applies(context, status(context, WHOLE, environment)).items
        item = next((item for item in statuses if item.module == module), None)
        state = states_of(statuses).get((environment, module))
    try:
        differences = diff(context, module, f"{environment}@applied", environment, _DIFFERENCES)
    except RefusalError as refusal:
        if refusal.code not in (Code.NOT_APPLIED, Code.REVISION_NOT_FOUND):
            raise
    return Applying(item, state, differences, runs)


def _lines(report: Report) -> list[Line]:
    """What fails comes first, then what is set, each by name."""
    diagnostics = defaultdict(list)
    for diagnostic in report.diagnostics:
        for name in variables_of(diagnostic):
            diagnostics[name].append(diagnostic)
    lines = (
        Line(name, variable_report, diagnostics[name]) for name, variable_report in report.variables.items()
    )
    return sorted(
        lines, key=lambda line: (_STATES.index(line.state), line.comes_from(SourceKind.DEFAULT), line.name)
    )
