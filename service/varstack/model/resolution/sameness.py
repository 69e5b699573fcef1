"""Whether two final values are alike, without telling whether two secrets are."""

from varstack.engine.diagnostics import SourceKind
from varstack.engine.resolution.report import ResolvedVariable


def same_answer(one: ResolvedVariable | None, other: ResolvedVariable | None) -> bool:
    """Whether two final values are alike. Secrets count as alike only if they are the same stored entries."""
    if one is None or other is None or one is other:
        return one is other
    if (one.value.concealed or other.value.concealed or not one.value.is_wholly_known) and _entries(
        one
    ) != _entries(other):
        return False
    return one.value == other.value


def _entries(variable: ResolvedVariable) -> list[tuple[str | None, str | None, int | None]]:
    sources = [candidate.source for candidate in variable.stack[: variable.contributors]]
    return [
        (source.environment, source.name, source.revision)
        for source in sources
        if source.kind is SourceKind.SET
    ]
