"""Merging a map, key by key and recursively, over the values beneath it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Source, SourceKind
from varstack.engine.module.constants import too_deep
from varstack.engine.resolution.candidates import Target
from varstack.engine.resolution.inputs import Assignment, PatchContent
from varstack.engine.resolution.report import Candidate
from varstack.engine.values.types import MAPPING_TYPES
from varstack.engine.values.value import Value, object_of

Merged = tuple[Candidate, int, dict[tuple[str, ...], Source]]


@dataclass(frozen=True, slots=True)
class _Layer:
    """A value as its source gives it."""

    value: Value
    source: Source
    assignment: Assignment | None


def merge(target: Target, winner: Assignment, stack: Sequence[Candidate]) -> Merged:
    """What the top of the stack makes, how many candidates make it, and the source of each leaf."""
    try:
        return _merge(target, winner, stack)
    except DiagnosticError as error:
        return target.unreadable(error.diagnostics, winner), 1, {}
    except RecursionError:
        return target.unreadable(too_deep(target.budget.limits).diagnostics, winner), 1, {}


def _merge(target: Target, winner: Assignment, stack: Sequence[Candidate]) -> Merged:
    layers: list[_Layer] = []
    for count, candidate in enumerate(stack, 1):
        assignment = candidate.assignment
        if not candidate.value.is_known:
            # It is withheld, or has the problems that say why it could not be read.
            return candidate, count, {}
        if candidate.value.is_null and not layers:
            break
        if not _is_mapping(given := _given(target, candidate)):
            break
        layers.append(_Layer(given, candidate.source, assignment))
        if assignment is None or not assignment.merge or candidate.value.is_null:
            break
    return _convert(target, winner, layers) if len(layers) > 1 else (stack[0], 1, {})


def _is_mapping(value: Value) -> bool:
    return isinstance(value.type, MAPPING_TYPES) and not value.is_null


def _given(target: Target, candidate: Candidate) -> Value:
    """The candidate's value as it was given.

    Once converted, its optional attributes would mask those beneath.
    """
    declaration = target.declaration
    assignment = candidate.assignment
    is_whole = assignment and not isinstance(assignment.content, PatchContent)
    given = target.read(assignment) if assignment and is_whole else candidate.value
    if given.is_null and not declaration.nullable:
        given = declaration.default_for_null or given
    return given.deeply_unmarked()


def _convert(target: Target, winner: Assignment, layers: list[_Layer]) -> Merged:
    for layer in layers:
        target.budget.charge_walk(layer.value)
    merged = target.convert(_merged(layers), winner)
    if merged.problems:
        merged = replace(merged, problems=_blame(target, merged.problems, layers))
    if any(problem.is_error for problem in merged.problems):
        return merged, len(layers), {}
    declared = target.declaration.range
    return (
        merged,
        len(layers),
        dict(_leaves(merged.value, (), layers, Source(SourceKind.DEFAULT, declared.file, declared.line))),
    )


def _by_key(layers: list[_Layer]) -> dict[str, list[_Layer]]:
    """Each key's own layers, highest first. Whatever is not a mapping hides all beneath it."""
    by_key: dict[str, list[_Layer]] = {}
    for layer in takewhile(lambda layer: _is_mapping(layer.value), layers):
        for key, part in layer.value.entries.items():
            by_key.setdefault(key, []).append(_Layer(part, layer.source, layer.assignment))
    return by_key


def _merged(layers: list[_Layer]) -> Value:
    if len(layers) == 1 or not _is_mapping(layers[0].value):
        return layers[0].value
    return object_of({key: _merged(inner) for key, inner in _by_key(layers).items()})


def _leaves(
    value: Value, path: tuple[str, ...], layers: list[_Layer], declared: Source
) -> Iterator[tuple[tuple[str, ...], Source]]:
    """Each leaf of the converted value, with its source.

    What no layer gives is an optional attribute's default.
    """
    if _is_mapping(value) and value.entries:
        by_key = _by_key(layers)
        for key, part in value.entries.items():
            yield from _leaves(part, (*path, key), by_key.get(key, []), declared)
    elif path:
        yield (
            path,
            layers[0].source if layers and (value.is_null or not layers[0].value.is_null) else declared,
        )


def _blame(target: Target, problems: tuple[Diagnostic, ...], layers: list[_Layer]) -> tuple[Diagnostic, ...]:
    """Each problem with the source and place of the highest layer that has it on its own, if one does."""
    alone = {
        (problem.code, problem.summary): problem
        for layer in reversed(layers)
        if layer.assignment
        for problem in target.convert(layer.value, layer.assignment).problems
    }
    return tuple(alone.get((problem.code, problem.summary), problem) for problem in problems)
