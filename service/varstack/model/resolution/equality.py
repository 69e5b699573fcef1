"""Comparing two final values, without revealing whether two secrets are equal."""

from varstack.engine.resolution.report import ResolvedVariable


def same_value(one: ResolvedVariable | None, other: ResolvedVariable | None) -> bool:
    """Whether two final values are alike.

    Secrets count as alike only if they are the same entries, or copies.
    """
    if one is None or other is None or one is other:
        return one is other
    if (one.value.concealed or other.value.concealed or not one.value.is_wholly_known) and _entries(
        one
    ) != _entries(other):
        return False
    return one.value == other.value


def _entries(variable: ResolvedVariable) -> list[str]:
    count = variable.contributors
    # What an unread secret merges over can't be told, so all that it may counts.
    while not variable.value.is_known and count < len(variable.stack):
        last = variable.stack[count - 1].assignment
        if not (last and last.builds_on_lower):
            break
        count += 1
    return [candidate.source.identity for candidate in variable.stack[:count] if candidate.source.identity]
