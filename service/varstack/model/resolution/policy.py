"""An environment's policy: which warnings are errors, and which defaults may not be used."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity, SourceKind
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import Resolution
from varstack.model.environments.environment import Policy
from varstack.model.names import matches
from varstack.model.resolution.tfvars import is_delivered


def default_errors(resolution: Resolution, policy: Policy, options: Options) -> Iterator[Diagnostic]:
    if not policy.require_explicit:
        return
    for name, variable in resolution.variables.items():
        source = variable.source
        on_default = (
            source
            and source.kind is SourceKind.DEFAULT
            and is_delivered(variable.declaration, options.ephemeral)
        )
        if on_default and name not in options.supplied and matches(policy.require_explicit, name):
            detail = (
                "This environment's policy (require_explicit) wants it set. Store a value, even an equal one."
            )
            summary = f'"{name}" would fall to its default'
            yield Diagnostic(
                Severity.ERROR,
                DiagnosticCode.DEFAULT_USED,
                summary,
                detail,
                name,
                None,
                source,
                variable.declaration.range,
            )


def under_policy(diagnostics: Iterable[Diagnostic], policy: Policy) -> tuple[Diagnostic, ...]:
    note = "This environment's policy makes it an error."
    return tuple(
        replace(diagnostic, severity=Severity.ERROR, detail=f"{diagnostic.detail} {note}".strip())
        if diagnostic.severity is Severity.WARNING and diagnostic.code in policy.errors
        else diagnostic
        for diagnostic in diagnostics
    )
