"""The templates' filters. Each gives plain text or data, which the template then escapes."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from varstack.engine.diagnostics import Severity
from varstack.operations.views.audit import OriginView
from varstack.operations.views.base import encode
from varstack.operations.views.diagnostics import DiagnosticView

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))
_DAYS_COUNTED = 30
# Past this, indenting a deep value could make it many times as long.
_LONGEST_INDENTED = 50_000
_LONGEST_INLINE = 60


def is_given(value: object) -> bool:
    return value is not msgspec.UNSET


def json_line(value: object) -> str:
    """On one line. The text is laid out without being read as numbers, so every digit stays."""
    return msgspec.json.format(encode(value), indent=0).decode()


def json_block(value: object) -> str:
    line = json_line(value)
    return msgspec.json.format(line, indent=2) if _LONGEST_INLINE < len(line) < _LONGEST_INDENTED else line


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def ago(at: datetime) -> str:
    seconds = (datetime.now(UTC) - at).total_seconds()
    if seconds > _DAYS_COUNTED * _UNITS[0][1]:
        return f"{at:%Y-%m-%d}"
    return next((f"{seconds // size:.0f} {unit} ago" for unit, size in _UNITS if seconds >= size), "just now")


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def sentence(text: str) -> str:
    """It gets no capital, since it may start with a name whose case matters."""
    return text if text.endswith((".", "?", "!")) else f"{text}."


def health(diagnostics: Iterable[DiagnosticView]) -> str:
    severities = {found.severity for found in diagnostics}
    if Severity.ERROR in severities:
        return "broken"
    return "warning" if Severity.WARNING in severities else "valid"


def differences(before: object, after: object) -> list[tuple[str, object, object]]:
    """Each setting that differs, with both sides. A side is UNSET where there was none."""
    old, new = (side if isinstance(side, Mapping) else {} for side in (before, after))
    sides = ((name, old.get(name, msgspec.UNSET), new.get(name, msgspec.UNSET)) for name in {**old, **new})
    return [(name, was, now) for name, was, now in sides if was != now and (was or now or (old and new))]


def by_origin(variables: Mapping[str, OriginView]) -> dict[str, list[str]]:
    """The names that a read took from each set, or from each other kind of source."""
    names: dict[str, list[str]] = {}
    for name, origin in variables.items():
        place = f"{origin.environment}/{origin.name}" if origin.name else origin.kind
        version = f" (secret version {origin.secret_version})" if origin.secret_version else ""
        names.setdefault(place, []).append(name + version)
    return names


FILTERS: dict[str, Callable[..., Any]] = {
    found.__name__: found
    for found in (json_line, json_block, clip, ago, moment, counted, sentence, health, differences, by_origin)
}
