"""Telling a writer that the value just written doesn't win."""

from collections.abc import Collection, Iterator

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.names import covers
from varstack.model.sets.layering import layers
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State


def shadowed(state: State, environment: str, set_name: str, written: Collection[str]) -> Iterator[Diagnostic]:
    """A warning for each name that a higher set beats, in the set's own environment."""
    ordered = layers(state, environment)
    own = state.require_set(environment, set_name)
    used = [
        module
        for module in state.require_environment(environment).settings.uses
        if own.settings.applies_to(module)
    ]
    higher = [found for found in reversed(ordered[ordered.index(own) + 1 :]) if _competes(found, own, used)]
    for assignment in own.assignments:
        name = assignment.name
        winner = next(
            (found for found in higher if name in found.entries and not found.entries[name].builds_on_lower),
            None,
        )
        if name in written and winner:
            summary = f'"{name}" is stored in {own}, but the {winner.settings.tier} set {winner} wins over it'
            detail = f"Change the value in {winner}, or remove it there."
            if end := winner.entries[name].expires_at:
                detail = f"That value is temporary, and ends at {end:%Y-%m-%dT%H:%M:%SZ}."
            yield Diagnostic(
                Severity.WARNING, DiagnosticCode.SHADOWED, summary, detail, name, source=assignment.source
            )


def _competes(rival: VariableSet, own: VariableSet, used: list[str]) -> bool:
    if used:
        return rival.settings.applies_to_any(used)
    return covers(rival.settings.module_globs, own.settings.module_globs)
