"""Telling whoever publishes outputs, or plans to, which of their readers those break."""

from collections.abc import Iterable

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.access.grants import Actor, Permission
from varstack.model.changes.impact import Effect
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views

_MOST_NAMED = 100


def consumer_warnings(effects: Iterable[Effect], actor: Actor) -> list[DiagnosticView]:
    """A warning for each reader whose fetch would fail. One outside the actor's grants is only counted."""
    warnings, others = list[DiagnosticView](), 0
    for effect in effects:
        problems = [
            problem
            for problem in effect.diagnostics
            if problem.is_error or problem.code is DiagnosticCode.OUTPUT_NOT_PUBLISHED
        ]
        environment, module = effect.environment, effect.version.module
        if problems and len(warnings) < _MOST_NAMED and actor.may(Permission.REPORT, environment):
            is_seen = actor.may(Permission.REPORT, environment, module)
            causes = (f"{problem.summary.rstrip('.')}. {problem.full_detail}".strip() for problem in problems)
            detail = "Then " + " And ".join(causes) if is_seen else "`varstack status` tells a reader why."
            warning = _warning(f"these outputs break {module} in {environment}, which reads them", detail)
            warnings += diagnostic_views([warning], environment, module)
        else:
            others += bool(problems)
    if others:
        warnings += diagnostic_views([_warning(f"these outputs break {others:,} more of their readers", "")])
    return warnings


def _warning(summary: str, detail: str) -> Diagnostic:
    return Diagnostic(Severity.WARNING, DiagnosticCode.BREAKS_CONSUMER, summary, detail)
