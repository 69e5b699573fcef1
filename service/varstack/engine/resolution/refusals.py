"""Errors about where a value flows."""

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity

_WOULD_BE_SAVED = "Terraform would have to save it. Use a write-only (_wo) argument, or ephemeralasnull()."


def refusal(code: DiagnosticCode, summary: str, detail: str, where: Range) -> DiagnosticError:
    return DiagnosticError(Diagnostic(Severity.ERROR, code, summary, detail, range=where))


def ephemeral_refusal(subject: str, where: Range, detail: str = _WOULD_BE_SAVED) -> DiagnosticError:
    return refusal(
        DiagnosticCode.EPHEMERAL_NOT_ALLOWED, f"an ephemeral value reaches {subject}", detail, where
    )
