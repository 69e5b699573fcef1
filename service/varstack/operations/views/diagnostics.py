"""Views of diagnostics, and of the sources of values."""

from collections.abc import Iterable
from datetime import datetime

from varstack.engine.diagnostics import DeclaredAs, Diagnostic, Range, Severity, Source, SourceKind, Tier
from varstack.operations.views.base import View


class SourceView(View, frozen=True):
    """Where a value came from. `name` is the set, file or environment variable; `argument` counts from 1.

    `file` is where a repository keeps a set's entry. An entry that is an expression has the names that it
    `reads`, and its text as `expr` unless that is sensitive. For an output, `name` is the module, and `run`
    the apply that published it.
    """

    kind: SourceKind
    environment: str | None = None
    name: str | None = None
    tier: Tier | None = None
    line: int | None = None
    argument: int | None = None
    revision: int | None = None
    actor: str | None = None
    at: datetime | None = None
    file: str | None = None
    expires_at: datetime | None = None
    expr: str | None = None
    reads: tuple[str, ...] | None = None
    run: str | None = None


class DiagnosticView(View, frozen=True):
    """One problem. `environment` and `module` are there where an answer covers several.

    `detail` is whole. Where it tells a `suggestion` or a `declaration`, `advice` is the rest of it.
    `address` is for what lies in a child module or feeds one. `inputs` are then the root variables that
    feed it, and for an error or a warning `input_sources` says where each of them got its value.
    `rule` names one of a company's own rules, and `range` is then in that rule's file.
    """

    severity: Severity
    code: str
    summary: str
    detail: str
    variable: str | None = None
    path: str | None = None
    source: SourceView | None = None
    range: Range | None = None
    environment: str | None = None
    module: str | None = None
    suggestion: str | None = None
    declaration: DeclaredAs | None = None
    advice: str | None = None
    address: str | None = None
    inputs: tuple[str, ...] | None = None
    input_sources: dict[str, SourceView] | None = None
    rule: str | None = None


def source_view(source: Source) -> SourceView:
    return SourceView(
        source.kind,
        source.environment,
        source.name,
        source.tier,
        source.line,
        source.argument,
        source.revision,
        source.actor,
        source.at,
        source.file,
        source.expires_at,
        source.expr,
        source.reads,
        source.run,
    )


def diagnostic_views(
    diagnostics: Iterable[Diagnostic], environment: str | None = None, module: str | None = None
) -> list[DiagnosticView]:
    return [
        DiagnosticView(
            diagnostic.severity,
            diagnostic.code,
            diagnostic.summary,
            diagnostic.full_detail,
            diagnostic.variable,
            diagnostic.path,
            source_view(diagnostic.source) if diagnostic.source else None,
            diagnostic.range,
            environment,
            module,
            diagnostic.suggestion,
            diagnostic.declaration,
            diagnostic.detail if diagnostic.suggestion or diagnostic.declaration else None,
            diagnostic.address,
            diagnostic.inputs if diagnostic.address else None,
            {name: source_view(source) for name, source in diagnostic.input_sources} or None,
            diagnostic.rule,
        )
        for diagnostic in diagnostics
    ]
