"""Values, entries and settings in few words, and how two of them differ."""

from collections.abc import Iterator, Mapping
from os.path import commonprefix
from typing import Any, TypeAlias

from varstack.cli.output.results import Line, moment, table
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
    if "patch" in holder:
        steps = (
            f"{step['path']} = {dumps(step['value'])}" if "value" in step else f"no {step['path']}"
            for step in holder["patch"]
        )
        return Words(f"(only {', '.join(steps)})")
    if reference := holder.get("secret_ref"):
        version = f", version {reference['version']}" if reference.get("version") else ""
        key = "" if reference.get("key") is None else f"#{reference['key']}"
        return Words(f"(secret {reference['store']}:{reference['path']}{key}{version})")
    if holder.get("source", True) is None:
        return Words("(no value)")
    if holder.get("redacted"):
        return Words("(purged)") if holder.get("purged") else SENSITIVE
    return Words("(too large to show)" if holder.get("too_large") else "(unknown)")


def spell(shown: Shown) -> str:
    return shown if isinstance(shown, Words) else dumps(shown)


def brief(shown: Shown, longest: int = _LONGEST_VALUE) -> str:
    text = spell(shown)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def change_rows(name: str, before: Shown, after: Shown, whole: bool = False) -> Iterator[Line]:
    """Give a mark, a path and the change, for each part that differs. Two secrets count as different.

    Long values are cut short, unless they are wanted `whole`.
    """
    if before is SENSITIVE and after is SENSITIVE:
        yield [_MARKS["changed"], name, SENSITIVE]
    elif spell(before) != spell(after):
        sides = (MISSING if side is ABSENT else side for side in (before, after))
        yield from (_row(part.label, part.before, part.after, whole) for part in changed_parts(name, *sides))


def _row(label: str, before: Shown, after: Shown, whole: bool) -> Line:
    text = spell if whole else brief
    if before is MISSING:
        return [_MARKS["added"], label, text(after)]
    if after is MISSING:
        return [_MARKS["removed"], label, text(before)]
    old, new = spell(before), spell(after)
    return [_MARKS["changed"], label, f"{old} -> {new}" if whole else _transition(old, new)]


def _transition(before: str, after: str) -> str:
    shared = len(commonprefix([before, after]))  # noqa: RUF071
    if shared > _LONGEST_VALUE - 2 * _CONTEXT and max(len(before), len(after)) > _LONGEST_VALUE:
        before, after = (f"...{text[shared - _CONTEXT :]}" for text in (before, after))
    return f"{brief(Words(before))} -> {brief(Words(after))}"


def effect_rows(effect: Document, whole: bool = False) -> list[Line]:
    """For the final values that a write changes in one module and environment."""
    return [
        row
        for change in effect["changes"]
        for row in variable_rows(change["variable"], change["before"], change["after"], whole=whole)
    ]


def variable_rows(
    name: str,
    before: Document | None,
    after: Document | None,
    paths: list[Document] | None = None,
    whole: bool = False,
) -> list[Line]:
    """For two entries or two resolved variables that the service says differ."""
    old, new = content_of(before), content_of(after)
    # A name that becomes sensitive is so for its past values too.
    if new is SENSITIVE and before and before.keys() & {"value", "hcl", "raw"}:
        old = SENSITIVE
    rows = [
        _row(
            part.get("label") or part["path"], part.get("before", MISSING), part.get("after", MISSING), whole
        )
        for part in paths or ()
    ] or list(change_rows(name, old, new, whole))
    for field, usual in _TRAITS.items() if after and (before or whole) else ():
        was, now = (side.get(field, usual) for side in (before or {}, after or {}))
        rows += change_rows(f"{name} ({field})", was, now, whole)
    if after and not (before or whole) and "expires_at" in after:
        rows.append([_MARKS["added"], f"{name} (expires_at)", moment(after["expires_at"])])
    return rows or [[_MARKS["changed"], name, spell(new) if whole else brief(new)]]


def settings_of(resource: Mapping[str, Any] | None, defaults: Document) -> Document:
    """The fields of an environment or a set that a write takes."""
    return {name: (resource or {}).get(name, default) for name, default in defaults.items()}


def environment_settings(environment: Document) -> Document:
    """Gives the fields that a write takes. One that a PUT would keep is there only if it is set."""
    given = {name: value for name, value in environment.items() if value and name not in _NOT_SETTINGS}
    return settings_of(environment, ENVIRONMENT_DEFAULTS) | given


def settings_rows(
    before: Document | None, after: Document | None, defaults: Document, whole: bool = False
) -> Iterator[Line]:
    """A setting that has no default here is shown if either side gives it a value."""
    given = {name for side in (before, after) if side for name, value in side.items() if value}
    names = {**defaults, **dict.fromkeys(sorted(given - _NOT_SETTINGS - set(defaults)))}
    old, new = settings_of(before, names), settings_of(after, names)
    for name in names:
        # A list of names reads better whole.
        was, now = (Words(dumps(side)) if isinstance(side, list) else side for side in (old[name], new[name]))
        if before is None and was != now and not isinstance(now, dict):
            was = ABSENT
        for mark, path, change in change_rows(name, was, now, whole):
            yield [mark, f"({path})", change]


def variables_table(variables: Mapping[str, Document]) -> Iterator[Line]:
    """A report's variables, each with its value and its source."""
    rows: list[Line] = [
        [name, _origin(found["source"]), brief(content_of(found))]
        for name, found in sorted(variables.items())
    ]
    return table(rows, ("variable", "from", "value"))


def _origin(source: Document | None) -> str:
    ending = f", until {moment(source['expires_at'])}" if source and "expires_at" in source else ""
    return name_source(source) + ending if source else ""
