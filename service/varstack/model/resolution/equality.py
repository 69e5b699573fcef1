"""Comparing two final values, without revealing whether two secrets are equal."""

from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.value import Value


def same_value(one: ResolvedVariable | None, other: ResolvedVariable | None) -> bool:
    """Whether two final values are alike.

    Secrets count as alike only if they are the same entries, or copies.
    """
    if one is None or other is None or one is other:
        return one is other
    if (_is_opaque(one.value) or _is_opaque(other.value)) and (
        _entries(one) != _entries(other) or _inputs(one) != _inputs(other)
    ):
        return False
    return one.value == other.value


def _is_opaque(value: Value) -> bool:
    return value.concealed or not value.is_wholly_known


def _inputs(variable: ResolvedVariable) -> object:
    """What its expressions read: each value, or where that can't be compared, where it is stored."""
    upstream = variable.upstream
    return (
        upstream.environment,
        {
            read.declaration.name: _entries(read) if _is_opaque(read.value) else read.value
            for read in upstream.variables
        },
        {read.name: read.identity if _is_opaque(read.value) else read.value for read in upstream.outputs},
    )


def _entries(variable: ResolvedVariable) -> list[str]:
    count = variable.contributors
    # What an unread secret merges over can't be told, so all that it may counts.
    while not variable.value.is_known and count < len(variable.stack):
        last = variable.stack[count - 1].assignment
        if not (last and last.builds_on_lower):
            break
        count += 1
    # An expression whose text is no secret is the same wherever it is stored.
    sources = (candidate.source for candidate in variable.stack[:count])
    return [source.expr or source.identity for source in sources if source.identity]
