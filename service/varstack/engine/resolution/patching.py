"""Laying a patch over the value beneath it, so that only its paths are covered."""

from collections.abc import Sequence
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.module.constants import too_deep
from varstack.engine.resolution.candidates import Target
from varstack.engine.resolution.inputs import Assignment, Edit, PatchOperation
from varstack.engine.resolution.report import Candidate
from varstack.engine.values.json import from_json
from varstack.engine.values.types import MAPPING_TYPES, SEQUENCE_TYPES
from varstack.engine.values.value import Value, object_of, tuple_of


def patch(target: Target, assignment: Assignment, edits: Sequence[Edit], beneath: Value) -> Candidate:
    """The value beneath with the edits made. An edit whose place has gone is left out, with a warning."""
    if not beneath.is_known:
        return Candidate(assignment.source, target.unknown(), assignment)
    value, skipped = beneath.deeply_unmarked(), False
    try:
        for edit in edits:
            target.budget.charge_walk(value)
            edited = _edited(value, edit.path, edit.operation, from_json(edit.data, target.budget.limits))
            value, skipped = (value, True) if edited is None else (edited, skipped)
        candidate = target.convert(value, assignment)
    except DiagnosticError as error:
        return target.unreadable(error.diagnostics, assignment)
    except RecursionError:
        return target.unreadable(too_deep(target.budget.limits).diagnostics, assignment)
    return (
        replace(candidate, problems=(*candidate.problems, _path_gone(assignment))) if skipped else candidate
    )


def _edited(value: Value, path: Sequence[str], operation: PatchOperation, part: Value) -> Value | None:
    """The value with one edit made, or None if the path leads nowhere."""
    if not path:
        return part
    key, rest = path[0], path[1:]
    adds, removes = (not rest and operation is kind for kind in (PatchOperation.ADD, PatchOperation.REMOVE))
    if value.is_null:
        return None
    if isinstance(value.type, MAPPING_TYPES) and (adds or key in value.entries):
        if removes:
            return object_of({name: member for name, member in value.entries.items() if name != key})
        inner = part if adds else _edited(value.entries[key], rest, operation, part)
        return None if inner is None else object_of({**value.entries, key: inner})
    if isinstance(value.type, SEQUENCE_TYPES):
        items = value.elements
        indexes = {str(index): index for index in range(len(items) + adds)} | (
            {"-": len(items)} if adds else {}
        )
        if (index := indexes.get(key)) is None:
            return None
        if adds or removes:
            return tuple_of([*items[:index], *([part] if adds else []), *items[index + removes :]])
        inner = _edited(items[index], rest, operation, part)
        return None if inner is None else tuple_of([*items[:index], inner, *items[index + 1 :]])
    return None


def _path_gone(assignment: Assignment) -> Diagnostic:
    return Diagnostic(
        Severity.WARNING,
        DiagnosticCode.TEMPORARY_PATH_GONE,
        f"a temporary value covers a part of {assignment.name} that no longer exists",
        "That part has no effect. Remove the temporary value, or wait until it ends.",
        assignment.name,
        source=assignment.source,
    )
