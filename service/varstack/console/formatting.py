"""The templates' filters. Each gives plain text or data, which the template then escapes."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from varstack.engine.diagnostics import Severity, SourceKind, Tier
from varstack.model.sets.entries import SecretRef
from varstack.operations.views.audit import EntryChangeView, OriginView
from varstack.operations.views.base import encode
from varstack.operations.views.diagnostics import DiagnosticView
from varstack.operations.views.modules import CallView

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))
_DAYS_COUNTED = 30
# Past this, indenting a deep value could make it many times as long.
_LONGEST_INDENTED = 50_000
_LONGEST_INLINE = 60
_DEFAULTS = {"tier": Tier.NORMAL, "inheritable": True}
_WITH_OWN_MESSAGE = ("validation_failed", "rule_failed", "precondition_failed", "check_failed")
_MEMBERS = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw])


def is_given(value: object) -> bool:
    return value is not msgspec.UNSET


def json_line(value: object) -> str:
    """JSON on one line. It is laid out without being read as numbers, so every digit stays."""
    return msgspec.json.format(encode(value), indent=0).decode()


def json_block(value: object) -> str:
    """JSON with a line for each member, unless it is short."""
    line = json_line(value)
    return _indented(line, "") if len(line) < _LONGEST_INDENTED else line


def _indented(line: str, margin: str) -> str:
    if len(line) <= _LONGEST_INLINE or line[0] not in "[{":
        return line
    inner, parts = f"{margin}  ", _MEMBERS.decode(line)
    if isinstance(parts, dict):
        members = [
            f"{json_line(key)}: {_indented(bytes(part).decode(), inner)}" for key, part in parts.items()
        ]
    else:
        members = [_indented(bytes(part).decode(), inner) for part in parts]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(members) + f"\n{margin}{line[-1]}"


def unquoted(expression: str) -> str:
    """The source of a string, without its quotes if that is all that it takes to read it."""
    inside = expression[1:-1]
    return inside if expression == f'"{inside}"' and not {'"', "\\"} & set(inside) else expression


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def ago(at: datetime) -> str:
    seconds = (datetime.now(UTC) - at).total_seconds()
    if seconds > _DAYS_COUNTED * _UNITS[0][1]:
        return f"{seconds // _UNITS[0][1] // _DAYS_COUNTED:.0f} mo ago"
    return next((f"{seconds // size:.0f} {unit} ago" for unit, size in _UNITS if seconds >= size), "just now")


def ending(at: datetime) -> str:
    seconds = (at - datetime.now(UTC)).total_seconds()
    if not 0 < seconds <= _DAYS_COUNTED * _UNITS[0][1]:
        return f"{'ends' if seconds > 0 else 'ended'} {at:%Y-%m-%d}"
    left = (f"ends in {seconds / size:.0f} {unit}" for unit, size in _UNITS if seconds >= 1.5 * size)
    return next(left, "ends in a minute")


def reference_text(reference: SecretRef) -> str:
    key = "" if reference.key is None else f"#{reference.key}"
    return f"{reference.store}:{reference.path}{key}{f'@{reference.version}' if reference.version else ''}"


def only_parts(change: EntryChangeView) -> bool:
    """Whether its paths tell all that changed."""
    traits = {
        (side.description, side.merge, side.expires_at, side.promote)
        for side in (change.before, change.after)
        if side
    }
    return bool(change.paths) and len(traits) == 1


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def minute(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def local_time(at: datetime | str | None) -> str:
    """A time in UTC as a date picker holds it. Text that is no time gives nothing."""
    try:
        time = datetime.fromisoformat(at.strip().removesuffix(" UTC")) if isinstance(at, str) else at
        time = time.astimezone(UTC) if time and time.tzinfo else time
    except (ValueError, OverflowError):
        return ""
    return f"{time:%Y-%m-%dT%H:%M:%S}".removesuffix(":00") if time else ""


def shell_word(text: str) -> str:
    return shlex.quote(text)


def duration(span: timedelta) -> str:
    minutes, seconds = divmod(round(span.total_seconds()), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def sentence(text: str) -> str:
    """The text as a sentence. It gets no capital, since it may start with a name whose case matters."""
    return text if text.endswith((".", "?", "!")) else f"{text}."


def health(diagnostics: Iterable[DiagnosticView]) -> str:
    severities = {diagnostic.severity for diagnostic in diagnostics}
    if Severity.ERROR in severities:
        return "broken"
    return "warning" if Severity.WARNING in severities else "valid"


def about(diagnostics: Iterable[DiagnosticView], variable: str) -> list[DiagnosticView]:
    """A variable's diagnostics, and those of the children that it feeds."""
    return [diagnostic for diagnostic in diagnostics if variable in variables_of(diagnostic)]


def variables_of(diagnostic: DiagnosticView) -> tuple[str, ...]:
    """The root's."""
    return diagnostic.inputs or ((diagnostic.variable,) if diagnostic.variable else ())


def beneath_call(calls: Iterable[CallView], address: str) -> list[CallView]:
    return [call for call in calls if call.address.startswith(f"{address}.")]


def first_problem(diagnostics: Sequence[DiagnosticView]) -> str | None:
    """The first error, or else the first warning. Of a failed rule it is the rule's own message."""
    severities = (Severity.ERROR, Severity.WARNING)
    return next(
        (
            _headline(diagnostic)
            for worst in severities
            for diagnostic in diagnostics
            if diagnostic.severity is worst
        ),
        None,
    )


def _headline(diagnostic: DiagnosticView) -> str:
    if diagnostic.code in _WITH_OWN_MESSAGE and diagnostic.detail:
        return f"{diagnostic.variable}: {diagnostic.detail}" if diagnostic.variable else diagnostic.detail
    return diagnostic.summary


def differences(before: object, after: object) -> list[tuple[str, object, object]]:
    """Each setting that differs, with both sides. A side is UNSET where there was none."""
    old, new = _flattened(before), _flattened(after)
    sides = ((name, old.get(name, msgspec.UNSET), new.get(name, msgspec.UNSET)) for name in {**old, **new})
    # A setting that an earlier release didn't have is no change while it is at its default.
    return [
        (name, was, now)
        for name, was, now in sides
        if was != now
        and ((is_given(was) and is_given(now)) or _is_notable(name, was if is_given(was) else now))
    ]


def _flattened(settings: object) -> Mapping[str, Any]:
    """The settings, with each file of a rule as one of its own, so that it is shown as text."""
    if not isinstance(settings, Mapping):
        return {}
    files = settings.get("files")
    return (
        {"text" if name.startswith("<") else f"text of {name}": text for name, text in files.items()}
        if isinstance(files, Mapping)
        else settings
    )


def _is_notable(setting: str, value: object) -> bool:
    """Of something that was made or deleted, only what wasn't left at its default is worth a line."""
    if setting == "policy" and isinstance(value, Mapping):
        return any(value.values())
    return value != _DEFAULTS[setting] if setting in _DEFAULTS else bool(value)


def by_origin(variables: Mapping[str, OriginView]) -> dict[str, list[str]]:
    """The names that a read took from each set, or from each other kind of source. Defaults come last."""
    names: dict[str, list[str]] = {}
    for name, origin in sorted(variables.items(), key=lambda item: item[1].kind == SourceKind.DEFAULT):
        place = f"{origin.environment}/{origin.name}" if origin.name else origin.kind
        version = f" (secret version {origin.secret_version})" if origin.secret_version else ""
        names.setdefault(place, []).append(name + version)
    return names


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        json_line,
        json_block,
        unquoted,
        clip,
        ago,
        moment,
        minute,
        shell_word,
        local_time,
        duration,
        ending,
        reference_text,
        only_parts,
        counted,
        sentence,
        health,
        about,
        variables_of,
        beneath_call,
        first_problem,
        differences,
        by_origin,
    )
}
