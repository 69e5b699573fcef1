"""Values that a request gives to names that the module doesn't declare."""

from collections.abc import Collection, Iterable

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity, SourceKind
from varstack.engine.module.constants import evaluate_constant
from varstack.engine.resolution.inputs import Assignment, FileContent, RawContent
from varstack.engine.suggestions import nearest
from varstack.engine.syntax.names import is_name
from varstack.engine.values.mismatch import quote

# The environment and the sets are shared between modules, so they are passed over in silence.
_SEVERITIES = {
    SourceKind.FILE: Severity.WARNING,
    SourceKind.VAR: Severity.ERROR,
    SourceKind.VALUES: Severity.ERROR,
}
_MOST_SUGGESTIONS = 20
_MOST_REPORTED = 100


def report_undeclared(
    assignments: Iterable[Assignment], declared: Collection[str], module: str, budget: Budget
) -> list[Diagnostic]:
    """The diagnostics for undeclared names.

    As in Terraform, only a name's last assignment counts, and only if its value can be read.
    """
    last = {
        assignment.name: assignment for assignment in assignments if assignment.source.kind in _SEVERITIES
    }
    readable = [assignment for assignment in last.values() if _is_readable(assignment, budget)]
    diagnostics = [
        _report(assignment, declared if count < _MOST_SUGGESTIONS else (), module)
        for count, assignment in enumerate(readable[:_MOST_REPORTED])
    ]
    if rest := readable[_MOST_REPORTED:]:
        severities = {_SEVERITIES[assignment.source.kind] for assignment in rest}
        severity = Severity.ERROR if Severity.ERROR in severities else Severity.WARNING
        summary = f"{len(rest):,} more names are not declared by {module}"
        diagnostics.append(
            Diagnostic(
                severity, DiagnosticCode.UNDECLARED, summary, "These values may be meant for another module."
            )
        )
    return diagnostics


def _is_readable(assignment: Assignment, budget: Budget) -> bool:
    if isinstance(assignment.content, FileContent):
        try:
            evaluate_constant(assignment.content.expression, budget)
        except DiagnosticError:
            return False
    return True


def _report(assignment: Assignment, declared: Collection[str], module: str) -> Diagnostic:
    name, content, source = assignment.name, assignment.content, assignment.source
    severity, suggestion = _SEVERITIES[source.kind], nearest(name, declared)
    detail = "" if suggestion else "Declare it in a variable block, or leave it out."
    # A pasted secret that holds "=", as padded base64 does, is read as a name and a value.
    if isinstance(content, RawContent) and not suggestion and not (is_name(name) and content.text.strip("=")):
        summary = f"a -var names a variable that {module} does not declare"
        return Diagnostic(severity, DiagnosticCode.UNDECLARED, summary, detail, source=source)
    where = content.expression.range if isinstance(content, FileContent) else None
    summary = f"{quote(name)} is not declared by {module}"
    return Diagnostic(
        severity,
        DiagnosticCode.UNDECLARED,
        summary,
        detail,
        name,
        source=source,
        range=where,
        suggestion=suggestion,
    )
