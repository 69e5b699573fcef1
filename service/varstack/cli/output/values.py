"""Values, entries and settings in few words, and how two of them differ."""

from collections.abc import Iterator, Mapping
from os.path import commonprefix
from typing import Any, TypeAlias

from varstack.cli.documents import Document, dumps
from varstack.cli.output.results import Line, table
from varstack.cli.output.sources import name_source
from varstack.cli.output.terminal import Styled

ENVIRONMENT_DEFAULTS: Document = {
    "description": "",
    "inherits": [],
    "heirs": [],
    "uses": {},
    "policy": {"errors": [], "require_explicit": []},
}
SET_DEFAULTS: Document = {"description": "", "tier": "normal", "rank": 0, "modules": [], "inheritable": True}

_LONGEST_VALUE = 72
_CONTEXT = 12
_MARKS = {"added": Styled("+", "good"), "removed": Styled("-", "bad"), "changed": Styled("~", "changed")}


class Words(str):
    """What stands in the place of a value, and is shown without quotes."""


ABSENT = Words("")
SENSITIVE = Words("(sensitive)")
Shown: TypeAlias = "Words | Any"


def content_of(holder: Document | None) -> Shown:
    """The value of an entry or of a resolved variable, or the words for why it has none."""
    if holder is None:
        return ABSENT
    if "value" in holder:
        return holder["value"]
    if "raw" in holder:
        text = holder["raw"]
        return Words(text) if text and text == text.strip() and text.isprintable() else text
    if "hcl" in holder:
        return Words(holder["hcl"].strip())
    if reference := holder.get("secret_ref"):
        version = f", version {reference['version']}" if reference.get("version") else ""
        return Words(f"(secret {reference['store']}:{reference['path']}#{reference['key']}{version})")
    if holder.get("source", True) is None:
        return Words("(no value)")
    if holder.get("redacted"):
        return Words("(purged)") if holder.get("purged") else SENSITIVE
    return Words("(unknown)")


def spell(shown: Shown) -> str:
    return shown if isinstance(shown, Words) else dumps(shown)


def brief(shown: Shown) -> str:
    return _shorten(spell(shown))


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."


def change_rows(name: str, before: Shown, after: Shown) -> Iterator[Line]:
    """A mark, a path and the change, for each part that differs. Two secrets count as different."""
    if before is ABSENT:
        yield [_MARKS["added"], name, brief(after)]
    elif after is ABSENT:
        yield [_MARKS["removed"], name, brief(before)]
    elif isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            path = f"{name}.{key}" if key.replace("-", "_").isidentifier() else f"{name}[{dumps(key)}]"
            yield from change_rows(path, before.get(key, ABSENT), after.get(key, ABSENT))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from change_rows(f"{name}[{index}]", old, new)
    elif before is SENSITIVE and after is SENSITIVE:
        yield [_MARKS["changed"], name, SENSITIVE]
    elif spell(before) != spell(after):
        yield [_MARKS["changed"], name, _transition(spell(before), spell(after))]


def _transition(before: str, after: str) -> str:
    shared = len(commonprefix([before, after]))  # noqa: RUF071
    if shared > _LONGEST_VALUE - 2 * _CONTEXT and max(len(before), len(after)) > _LONGEST_VALUE:
        before, after = (f"...{text[shared - _CONTEXT :]}" for text in (before, after))
    return f"{_shorten(before)} -> {_shorten(after)}"


def variable_rows(name: str, before: Document | None, after: Document | None) -> list[Line]:
    """For two entries or two resolved variables that the service says differ."""
    rows = list(change_rows(name, content_of(before), content_of(after)))
    for field in ("description", "merge") if before and after else ():
        rows += change_rows(f"{name} ({field})", (before or {}).get(field), (after or {}).get(field))
    return rows or [[_MARKS["changed"], name, brief(content_of(after))]]


def settings_of(resource: Mapping[str, Any] | None, defaults: Document) -> Document:
    """The fields of an environment or a set that a write takes."""
    return {name: (resource or {}).get(name, default) for name, default in defaults.items()}


def settings_rows(before: Document | None, after: Document | None, defaults: Document) -> Iterator[Line]:
    old, new = settings_of(before, defaults), settings_of(after, defaults)
    for name in defaults:
        for mark, path, change in change_rows(name, old[name], new[name]):
            yield [mark, f"({path})", change]


def variables_table(variables: Mapping[str, Document]) -> Iterator[Line]:
    """A report's variables, each with its value and its source."""
    rows: Iterator[Line] = (
        [
            name,
            brief(content_of(found)),
            Styled(name_source(found["source"]) if found["source"] else "", "faint"),
        ]
        for name, found in sorted(variables.items())
    )
    return table(rows, ("variable", "value", "from"))
