"""The differences between two environments' final values."""

from collections.abc import Sequence
from typing import NamedTuple

from varstack.engine.diagnostics import SourceKind
from varstack.engine.resolution.inputs import NO_INPUTS, Options
from varstack.model.access.grants import Permission
from varstack.model.resolution.equality import same_value
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.resolver import Resolver
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.resolution.secrets import complete_answer
from varstack.operations.resolution.stored import load_stored_answer
from varstack.operations.views.base import Page
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.overview import (
    Comparison,
    Difference,
)
from varstack.operations.views.paths import changed_paths
from varstack.operations.views.values import Redactor, SourcedValue


class EnvironmentAt(NamedTuple):
    """An environment, now or at a revision."""

    environment: str
    revision: int | None = None

    @classmethod
    def parse(cls, text: str) -> "EnvironmentAt":
        """Parse a validated `name` or `name@revision`."""
        environment, _, revision = text.partition("@")
        return cls(environment, int(revision) if revision else None)


def compare(context: RequestContext, module: str, sides: Sequence[EnvironmentAt]) -> list[Comparison]:
    """Every variable that the module declares on any side, by name, redacted."""
    for side in sides:
        context.actor.require(Permission.REPORT, side.environment, module)
    resolved = []
    for side in sides:
        stored_answer = load_stored_answer(
            context,
            ResolveRequest(side.environment, module, revision=side.revision),
            Options(limits=context.limits),
        )
        resolved.append(
            complete_answer(context, stored_answer, NO_INPUTS, read_secrets=False).result.resolution.variables
        )
    sourced = Redactor(context.limits).sourced
    rows = {name: [variables.get(name) for variables in resolved] for name in sorted(set().union(*resolved))}
    return [
        Comparison(
            name,
            [sourced(variable) for variable in row],
            not all(same_value(row[0], other) for other in row),
        )
        for name, row in rows.items()
    ]


class SideFacts(NamedTuple):
    """What a comparison's side is: its version, its errors, and the names that are not to be promoted."""

    version: str
    errors: list[DiagnosticView]
    unpromoted: set[str]


def side_facts(context: RequestContext, module: str, side: EnvironmentAt) -> SideFacts:
    context.actor.require(Permission.REPORT, side.environment, module)
    snapshot = context.snapshot_at(side.revision)
    resolver, environment = (
        Resolver(snapshot, Options(limits=context.limits)),
        snapshot.require_environment(side.environment),
    )
    resolved = resolver.resolve_pair(environment, module)
    unpromoted = {
        name
        for name, variable in resolved.baseline.variables.items()
        if variable.source
        and variable.source.kind is SourceKind.SET
        and not resolved.entry(name, variable.source).promote
    }
    errors = (diagnostic for diagnostic in resolver.status(resolved).diagnostics if diagnostic.is_error)
    return SideFacts(resolver.version(environment, module).version, diagnostic_views(errors), unpromoted)


def diff(
    context: RequestContext, module: str, before: EnvironmentAt, after: EnvironmentAt, paging: Paging
) -> Page[Difference]:
    rows = compare(context, module, [before, after])
    start = paging.after(Word, "")
    differing = (row for row in rows if row.differs and row.variable > start)
    return paging.page(differing, lambda row: row.variable, lambda row: _difference(row.variable, *row.sides))


def _difference(variable: str, before: SourcedValue | None, after: SourcedValue | None) -> Difference:
    return Difference(variable, before, after, changed_paths(variable, before, after))
