"""The warnings that varstack adds to Terraform's answer: about precedence, and orphaned values."""

from collections.abc import Iterator
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity, Source, SourceKind, Tier
from varstack.engine.resolution.report import Candidate, Resolution, ResolvedVariable
from varstack.engine.suggestions import nearest
from varstack.engine.values.value import Value

_STORED = (SourceKind.SET, SourceKind.DEFAULT)


def precedence_warnings(resolution: Resolution, baseline: Resolution) -> Iterator[Diagnostic]:
    """Warnings about which source wins. `baseline` is the resolution of the stored values alone."""
    variables = resolution.variables
    contested = [
        name
        for name in resolution.assigned
        if len(stack := variables[name].stack) > 1 and stack[1].assignment
    ]
    for name in sorted(contested):
        variable = variables[name]
        winner = variable.stack[0].source
        # A temporary set is named so that it wins.
        if winner.kind is SourceKind.SET and not winner.expires_at:
            yield from _ambiguity(variable)
        if winner.tier is Tier.ENFORCED:
            yield from _lost_request(variable)
        elif winner.kind not in _STORED:
            yield from _overriding_request(variable, baseline.variables[name])


def orphan_warnings(resolution: Resolution, orphans: frozenset[str]) -> Iterator[Diagnostic]:
    """Warnings for `orphans`, the unused names that an earlier version of the module declared."""
    for name, assignment in {
        assignment.name: assignment for assignment in resolution.unused if assignment.name in orphans
    }.items():
        unset = (other for other in resolution.variables if other not in resolution.assigned)
        detail = "An earlier version declared it. If it was renamed, move the value with `varstack rename`."
        summary = f'"{name}" has a stored value, but this version of the module no longer declares it'
        diagnostic = _warning(DiagnosticCode.ORPHANED_VALUE, summary, detail, name, assignment.source)
        yield replace(diagnostic, suggestion=nearest(name, unset))


def _ambiguity(variable: ResolvedVariable) -> Iterator[Diagnostic]:
    winner, *others = variable.stack
    source = winner.source
    for rival in others:
        if (rival.source.environment, rival.source.tier, rival.source.rank) != (
            source.environment,
            source.tier,
            source.rank,
        ):
            return
        if source.expr is not None and source.expr == rival.source.expr:
            continue
        # Two secrets count as different: the warning's absence would confirm a writer's guess.
        if winner.value.concealed or rival.value.concealed or _conflicts(winner, rival.value):
            name = variable.declaration.name
            summary = f'sets {source.name} and {rival.source.name} of {source.environment} both set "{name}"'
            detail = (
                f"{source.name} wins only by its name. Give one of them a higher rank, or remove one value."
            )
            yield _warning(DiagnosticCode.AMBIGUOUS_SETS, summary, detail, name, source)
            return


def _lost_request(variable: ResolvedVariable) -> Iterator[Diagnostic]:
    winner = variable.stack[0]
    sent = next((candidate for candidate in variable.stack if candidate.source.kind not in _STORED), None)
    if sent and sent.value != variable.value and _conflicts(winner, sent.value):
        name, source = variable.declaration.name, winner.source
        summary = (
            f'the request\'s value for "{name}" lost to the enforced set {source.environment}/{source.name}'
        )
        detail = "Remove it from the pipeline, or have the set's owners change the rule."
        yield _warning(DiagnosticCode.OVERRIDDEN_BY_ENFORCED, summary, detail, name, sent.source)


def _overriding_request(variable: ResolvedVariable, stored: ResolvedVariable) -> Iterator[Diagnostic]:
    source = stored.source
    if source and source.tier is Tier.NORMAL and stored.value != variable.value:
        name = variable.declaration.name
        summary = f'the request overrides the value of "{name}" in set {source.environment}/{source.name}'
        detail = (
            "The next run without it will go back to the stored value. If the change should last, store it."
        )
        yield _warning(DiagnosticCode.STORED_VALUE_OVERRIDDEN, summary, detail, name, variable.source)


def _conflicts(winner: Candidate, beneath: Value) -> bool:
    merges = winner.assignment is not None and winner.assignment.merge
    return _clash(winner.value, beneath) if merges else winner.value != beneath


def _clash(upper: Value, lower: Value) -> bool:
    """Whether merging would replace something, not just add to it."""
    if not (isinstance(upper.data, dict) and isinstance(lower.data, dict)):
        return upper != lower
    return any(
        _clash(upper.entries[key], lower.entries[key]) for key in upper.entries.keys() & lower.entries.keys()
    )


def _warning(
    code: DiagnosticCode, summary: str, detail: str, variable: str, source: Source | None
) -> Diagnostic:
    return Diagnostic(Severity.WARNING, code, summary, detail, variable, source=source)
