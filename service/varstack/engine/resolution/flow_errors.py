"""The errors for a sensitive or ephemeral value that is used where it may not be."""

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity

_WOULD_BE_SAVED = "Terraform would have to save it. Use a write-only (_wo) argument, or ephemeralasnull()."


def flow_error(code: DiagnosticCode, summary: str, detail: str, where: Range) -> DiagnosticError:
    return DiagnosticError(Diagnostic(Severity.ERROR, code, summary, detail, range=where))


def ephemeral_flow_error(subject: str, where: Range, detail: str = _WOULD_BE_SAVED) -> DiagnosticError:
    return flow_error(
        DiagnosticCode.EPHEMERAL_NOT_ALLOWED, f"an ephemeral value reaches {subject}", detail, where
    )
