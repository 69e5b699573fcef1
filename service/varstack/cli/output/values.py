"""Formatting values, entries and settings briefly, and the differences between two of them."""

from collections.abc import Iterator, Mapping
from os.path import commonprefix
from typing import Any, TypeAlias, cast

from varstack.cli.api_types import (
    EffectView,
    EntryView,
    EnvironmentView,
    PathChange,
    SourcedValue,
    SourceView,
    VariableReport,
)
from varstack.cli.output.results import Line, format_time, table
from varstack.cli.output.sources import name_source
from varstack.cli.output.terminal import Styled
from varstack.model.exact_json import Document, dumps
from varstack.model.sets.paths import MISSING, changed_parts

ENVIRONMENT_DEFAULTS: Document = {
    "description": "",
    "inherits": [],
    "heirs": [],
    "uses": {},
    "policy": {"errors": [], "require_explicit": []},
}
SET_DEFAULTS: Document = {"description": "", "tier": "normal", "rank": 0, "modules": [], "inheritable": True}
# What an environment or a set has beside its settings, in the answer to a write too.
_NOT_SETTINGS = {
    *("name", "environment", "ancestors", "variables", "sets", "revision", "actor", "at"),
    *("changed", "dry_run", "impact", "diagnostics", "broken_elsewhere", "paths", "id", "state", "needs"),
}

# The longest value in a column that others follow.
NARROW = 44
_LONGEST_VALUE = 72
_CONTEXT = 12
_TRAITS: Document = {"description": "", "merge": False, "promote": True, "expires_at": None}
_MARKS = {"added": Styled("+", "good"), "removed": Styled("-", "bad"), "changed": Styled("~", "changed")}


class Label(str):
    """What stands in the place of a value, and is shown without quotes."""


ABSENT = Label("")
SENSITIVE = Label("(sensitive)")
Displayed: TypeAlias = "Label | Any"


def content_of(holder: EntryView | SourcedValue | None) -> Displayed:
    """The value of an entry or of a resolved variable, or the words for why it has none."""
    if holder is None:
        return ABSENT
    if "value" in holder:
        return holder["value"]
    return _missing_value(cast(SourcedValue, holder)) if "source" in holder else _entry_content(holder)


def _missing_value(resolved: SourcedValue) -> Label:
    if resolved["source"] is None:
        return Label("(no value)")
    if resolved.get("redacted"):
        return SENSITIVE
    return Label("(too large to show)" if resolved.get("too_large") else "(unknown)")


def _entry_content(entry: EntryView) -> Displayed:
    if "raw" in entry:
        text = entry["raw"]
        return Label(text) if text and text == text.strip() and text.isprintable() else text
    if "expr" in entry:
        return Label(f"(expr) {entry['expr'].strip()}")
    if "hcl" in entry:
        return Label(entry["hcl"].strip())
    if "patch" in entry:
        steps = (
            f"{step['path']} = {dumps(step['value'])}" if "value" in step else f"no {step['path']}"
            for step in entry["patch"]
        )
        return Label(f"(only {', '.join(steps)})")
    if reference := entry.get("secret_ref"):
        version = f", version {reference['version']}" if reference.get("version") else ""
        key = "" if reference.get("key") is None else f"#{reference['key']}"
        return Label(f"(secret {reference['store']}:{reference['path']}{key}{version})")
    if entry.get("placeholder"):
        return Label("(a secret that is not set yet)")
    if entry.get("redacted"):
        return Label("(purged)") if entry.get("purged") else SENSITIVE
    return Label("(unknown)")


def format_value(shown: Displayed) -> str:
    return shown if isinstance(shown, Label) else dumps(shown)


def abbreviate(shown: Displayed, longest: int = _LONGEST_VALUE) -> str:
    text = format_value(shown)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def change_rows(name: str, before: Displayed, after: Displayed, whole: bool = False) -> Iterator[Line]:
    """Give a mark, a path and the change, for each part that differs. Two secrets count as different.

    Long values are cut short, unless they are wanted `whole`.
    """
    if before is SENSITIVE and after is SENSITIVE:
        yield [_MARKS["changed"], name, SENSITIVE]
    elif format_value(before) != format_value(after):
        sides = (MISSING if side is ABSENT else side for side in (before, after))
        yield from (_row(part.label, part.before, part.after, whole) for part in changed_parts(name, *sides))


def _row(label: str, before: Displayed, after: Displayed, whole: bool) -> Line:
    text = format_value if whole else abbreviate
    if before is MISSING:
        return [_MARKS["added"], label, text(after)]
    if after is MISSING:
        return [_MARKS["removed"], label, text(before)]
    old, new = format_value(before), format_value(after)
    return [_MARKS["changed"], label, f"{old} -> {new}" if whole else _transition(old, new)]


def _transition(before: str, after: str) -> str:
    shared = len(commonprefix([before, after]))  # noqa: RUF071
    if shared > _LONGEST_VALUE - 2 * _CONTEXT and max(len(before), len(after)) > _LONGEST_VALUE:
        before, after = (f"...{text[shared - _CONTEXT :]}" for text in (before, after))
    return f"{abbreviate(Label(before))} -> {abbreviate(Label(after))}"


def effect_rows(effect: EffectView, whole: bool = False) -> list[Line]:
    """The rows for the final values that a write changes in one module and environment."""
    return [
        row
        for change in effect["changes"]
        for row in variable_rows(change["variable"], change["before"], change["after"], whole=whole)
    ]


def variable_rows(
    name: str,
    before: EntryView | SourcedValue | None,
    after: EntryView | SourcedValue | None,
    paths: list[PathChange] | None = None,
    whole: bool = False,
) -> list[Line]:
    """The rows for two entries, or two resolved variables, that the service says differ."""
    old, new = content_of(before), content_of(after)
    # A name that becomes sensitive is so for its past values too.
    if new is SENSITIVE and before and before.keys() & {"value", "hcl", "raw", "expr"}:
        old = SENSITIVE
    rows = [
        _row(
            part.get("label") or part["path"], part.get("before", MISSING), part.get("after", MISSING), whole
        )
        for part in paths or ()
    ] or list(change_rows(name, old, new, whole))
    for field, usual in _TRAITS.items() if after and (before or whole) else ():
        was, now = (side.get(field, usual) if side else usual for side in (before, after))
        rows += change_rows(f"{name} ({field})", was, now, whole)
    if after and not (before or whole) and (end := after.get("expires_at")):
        rows.append([_MARKS["added"], f"{name} (expires_at)", format_time(str(end))])
    return rows or [[_MARKS["changed"], name, format_value(new) if whole else abbreviate(new)]]


def settings_of(resource: Mapping[str, Any] | None, defaults: Document) -> Document:
    """The fields of an environment or a set that a write takes."""
    return {name: (resource or {}).get(name, default) for name, default in defaults.items()}


def environment_settings(environment: EnvironmentView) -> Document:
    """The environment's fields that a write takes.

    One that a PUT would keep is included only if it is set.
    """
    given = {name: value for name, value in environment.items() if value and name not in _NOT_SETTINGS}
    return settings_of(environment, ENVIRONMENT_DEFAULTS) | given


def settings_rows(
    before: Mapping[str, Any] | None, after: Mapping[str, Any] | None, defaults: Document, whole: bool = False
) -> Iterator[Line]:
    """The rows for the settings that differ. One with no default is shown if either side gives it a value."""
    given = {name for side in (before, after) if side for name, value in side.items() if value}
    names = {**defaults, **dict.fromkeys(sorted(given - _NOT_SETTINGS - set(defaults)))}
    old, new = settings_of(before, names), settings_of(after, names)
    for name in names:
        # A list of names reads better whole.
        was, now = (Label(dumps(side)) if isinstance(side, list) else side for side in (old[name], new[name]))
        if before is None and was != now and not isinstance(now, dict):
            was = ABSENT
        for mark, path, change in change_rows(name, was, now, whole):
            yield [mark, f"({path})", change]


def variables_table(variables: Mapping[str, VariableReport]) -> Iterator[Line]:
    """A report's variables, each with its value and its source."""
    rows: list[Line] = [
        [name, _origin(variable["source"]), abbreviate(content_of(variable))]
        for name, variable in sorted(variables.items())
    ]
    return table(rows, ("variable", "from", "value"))


def _origin(source: SourceView | None) -> str:
    ending = f", until {format_time(source['expires_at'])}" if source and "expires_at" in source else ""
    return name_source(source) + ending if source else ""
