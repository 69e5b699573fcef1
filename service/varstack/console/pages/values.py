"""Pages for a pair's final values and why each wins, and for where one variable is used."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from flask import Response

from varstack.api.problems import STATUS
from varstack.api.schemas import fields
from varstack.api.schemas.common import RevisionQuery
from varstack.console.formatting import health, is_given, json_line, variables_of
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.engine.diagnostics import SourceKind
from varstack.model.access.grants import Permission
from varstack.model.audit.events import AuditFilters
from varstack.model.refusals import Code, RefusalError
from varstack.operations.audit.search import AuditSearch, list_writes
from varstack.operations.context import RequestContext
from varstack.operations.modules.variables import variable_usage
from varstack.operations.paging import Paging
from varstack.operations.resolution.status_report import status_report
from varstack.operations.sets.reading import list_sets
from varstack.operations.views.diagnostics import DiagnosticView
from varstack.operations.views.reports import Report, VariableReport

pages = Pages()
_RECENT = Paging(limit=30)
_SEARCHED_CHARACTERS = 2000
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
        """What the text filter looks in, here and in the browser."""
        source, value = self.variable.source, self.variable.value
        place = f"{source.environment}/{source.name}" if source and source.environment else ""
        shown = json_line(value)[:_SEARCHED_CHARACTERS] if is_given(value) else ""
        return " ".join((self.name, place, shown)).lower()

    def matches(self, text: str, kind: str | None) -> bool:
        return (not kind or KINDS[kind](self)) and all(word in self.searched for word in text.lower().split())

    def comes_from(self, kind: SourceKind) -> bool:
        return self.variable.source is not None and self.variable.source.kind is kind


KINDS: dict[str, Callable[[Line], bool]] = {
    "set": lambda line: line.comes_from(SourceKind.SET),
    "default": lambda line: line.comes_from(SourceKind.DEFAULT),
    "sensitive": lambda line: line.variable.sensitive or line.variable.ephemeral,
    "failing": lambda line: line.state != "valid",
}


class ValuesQuery(RevisionQuery):
    version = fields.version()
    q = fields.text()
    show = fields.word(tuple(KINDS))


@pages.view("/environments/<environment>/modules/<module>", ValuesQuery)
def values(
    context: RequestContext,
    environment: str,
    module: str,
    revision: int | None = None,
    version: str | None = None,
    q: str = "",
    show: str | None = None,
) -> Response:
    refusal = None
    try:
        report, supplied = status_report(context, environment, module, version, revision)
    except RefusalError as failure:
        if revision is None or failure.code is Code.FORBIDDEN:
            raise
        refusal, revision = failure, None
        report, supplied = status_report(context, environment, module, version, None)
    lines = _lines(report)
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
        lines=lines,
        hidden={line.name for line in lines if not line.matches(q, show)},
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


@pages.view("/variables/<variable>")
def variable(context: RequestContext, variable: str) -> Response:
    return page("variable", found=variable_usage(context, variable))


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
