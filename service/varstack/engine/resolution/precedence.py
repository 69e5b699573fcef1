"""The precedence of the sources of a variable's value."""

import heapq
import posixpath
from collections.abc import Container, Sequence

from varstack.engine.resolution.inputs import Assignment, Stored
from varstack.engine.resolution.request import RequestAssignments, loading_order


def levels(stored: Stored, request: RequestAssignments) -> tuple[Sequence[Assignment], ...]:
    """Every level above the declaration's default, lowest first."""
    return (
        stored.fallback,
        request.env_vars,
        _automatic_files(stored, request),
        stored.normal,
        request.args,
        request.values,
        stored.enforced,
    )


def _automatic_files(stored: Stored, request: RequestAssignments) -> Sequence[Assignment]:
    """The stored files and the request's, in Terraform's order. Of two with one name, the request's wins."""
    if not (stored.automatic and request.files):
        return stored.automatic or request.files

    def order(assignment: Assignment) -> tuple[bool, str]:
        return loading_order(posixpath.basename(assignment.source.file or assignment.source.name or ""))

    return list(heapq.merge(stored.automatic, request.files, key=order))


def sort_by_variable(
    stored: Stored, request: RequestAssignments, declared: Container[str]
) -> tuple[dict[str, list[Assignment]], list[Assignment]]:
    """The assignments of each declared variable that has any, and all the others. Each is lowest first."""
    by_variable: dict[str, list[Assignment]] = {}
    undeclared = []
    for level in levels(stored, request):
        for assignment in level:
            if assignment.name in declared:
                by_variable.setdefault(assignment.name, []).append(assignment)
            else:
                undeclared.append(assignment)
    return by_variable, undeclared
