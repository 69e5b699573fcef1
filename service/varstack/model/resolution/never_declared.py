"""Stored names that no module has ever declared, which are mostly misspelt."""

from collections.abc import Collection, Iterable, Iterator
from itertools import count

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Assignment
from varstack.engine.suggestions import nearest
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State

_MOST_SUGGESTIONS = 20
_ADVICE = "It has no effect. Rename it, or remove it."
# Only the repository knows what else reads its files.
_ADVICE_FOR_A_FILE = "Check its spelling. A module that varstack hasn't read may still use that file."


def undeclared_in(state: State, layer: VariableSet, names: Collection[str]) -> set[str]:
    """Those of the names that no version of any module to which the set applies declares.

    A name that an expression has ever read counts as declared.
    """
    declarers = state.modules_declaring(names)
    undeclared = {name for name in names if not layer.settings.applies_to_any(declarers[name])}
    return undeclared and undeclared - state.expression_reads().variables


def never_declared(
    state: State, sets: Iterable[VariableSet], unused: Collection[Assignment], declared: Collection[str]
) -> Iterator[Diagnostic]:
    """A warning for each such name among the sets' `unused` assignments, with the nearest `declared` one."""
    state.modules_declaring({assignment.name for assignment in unused})
    wanted, told = set(unused), count()
    for layer in sets if unused else ():
        own = [assignment for assignment in layer.assignments if assignment in wanted]
        undeclared = undeclared_in(state, layer, [assignment.name for assignment in own])
        for assignment in (assignment for assignment in own if assignment.name in undeclared):
            name = assignment.name
            yield Diagnostic(
                Severity.WARNING,
                DiagnosticCode.NEVER_DECLARED,
                f'"{name}" is stored in {layer}, but no module that the set applies to has ever declared it',
                _ADVICE_FOR_A_FILE if assignment.source.file else _ADVICE,
                name,
                source=assignment.source,
                suggestion=nearest(name, declared) if next(told) < _MOST_SUGGESTIONS else None,
            )
