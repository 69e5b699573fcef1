"""The order of the sources."""

from collections.abc import Container, Sequence

from varstack.engine.resolution.inputs import Assignment, Stored
from varstack.engine.resolution.request import Request


def levels(stored: Stored, request: Request) -> tuple[Sequence[Assignment], ...]:
    """Every level above the declaration's default, lowest first."""
    return (
        stored.fallback,
        request.env_vars,
        request.files,
        stored.normal,
        request.args,
        request.values,
        stored.enforced,
    )


def sort_by_variable(
    stored: Stored, request: Request, declared: Container[str]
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
