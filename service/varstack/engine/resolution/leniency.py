"""Faults of varstack's own making, which must not stop a pipeline that Terraform would plan."""

from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity

_UNSURE_IN_PARTIAL = (DiagnosticCode.UNKNOWN_FUNCTION, DiagnosticCode.UNKNOWN_NAMESPACE)


def not_checked(error: Diagnostic) -> Diagnostic:
    """The error as a warning that some of a child's rules were left out."""
    return replace(
        error,
        severity=Severity.WARNING,
        code=DiagnosticCode.CHILD_NOT_CHECKED,
        summary=f"some rules of the child modules were not checked: {error.summary}",
    )


def excused(found: Diagnostic, *, explodes: bool, partial: bool) -> Diagnostic:
    """A diagnostic that comes only from following children, as it is to be told.

    A limit refuses only where a `count` or a `for_each` `explodes`. A `partial` bundle was stored before
    its children were read or its dialect was known, so there only a sure fault of a plan is more than a note.
    """
    if found.code is DiagnosticCode.LIMIT_EXCEEDED:
        return found if explodes and not partial else not_checked(found)
    if partial and found.code in _UNSURE_IN_PARTIAL:
        return not_checked(found)
    # A policy could make the warning an error.
    if partial and found.code is DiagnosticCode.DEPRECATED:
        return replace(found, severity=Severity.INFO)
    return found
