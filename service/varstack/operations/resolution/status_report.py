"""A report with the result of `/status`, where a variable that the pipeline supplies needs no value."""

from collections.abc import Hashable, Sequence

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Severity, SourceKind
from varstack.engine.resolution.inputs import Options
from varstack.model.names import matches
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.resolver import Resolver
from varstack.operations.context import RequestContext
from varstack.operations.resolution import answers
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.reports import Report


def status_report(
    context: RequestContext, environment: str, module: str, version: str | None, revision: int | None
) -> tuple[Report, set[str]]:
    """Gives the report, and the variables that have no stored value because the pipeline supplies them."""
    report = answers.report(context, ResolveRequest(environment, module, version, revision))
    snapshot = context.snapshot_at(revision)
    resolver = Resolver(snapshot, Options(limits=context.limits))
    use = resolver.inputs(snapshot.require_environment(environment), module)
    if version:
        use = use._replace(
            fingerprint=use.fingerprint._replace(version=snapshot.require_module_version(module, version))
        )
    result = resolver.status(resolver.resolve(use))
    supplied = {
        name
        for name, variable in report.variables.items()
        if matches(use.fingerprint.values.supplied, name)
        and not (variable.source and variable.source.kind is SourceKind.SET)
    }
    previewed = report.diagnostics
    if supplied:
        # The report took them for missing, or validated their defaults.
        previewer = Resolver(snapshot, Options(preview=True, limits=context.limits))
        previewed = diagnostic_views(previewer.resolve(use).result.diagnostics)
    stale = [error for error in report.diagnostics if error.code == DiagnosticCode.OUTPUT_STALE]
    diagnostics = _with_preview([*diagnostic_views(result.diagnostics), *stale], previewed)
    return msgspec.structs.replace(
        report, diagnostics=diagnostics, valid=result.valid and not stale
    ), supplied


def _with_preview(
    validated: Sequence[DiagnosticView], previewed: Sequence[DiagnosticView]
) -> list[DiagnosticView]:
    """What only a preview finds, such as a local that fails, stops no fetch. So it is a warning at most."""
    known = set(map(_identity, validated))
    return [
        *validated,
        *(
            msgspec.structs.replace(diagnostic, severity=Severity.WARNING)
            if diagnostic.severity is Severity.ERROR
            else diagnostic
            for diagnostic in previewed
            if _identity(diagnostic) not in known
        ),
    ]


def _identity(diagnostic: DiagnosticView) -> Hashable:
    return diagnostic.code, diagnostic.variable, diagnostic.path, diagnostic.range, diagnostic.address
