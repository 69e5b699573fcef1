"""What a sync would change, in sections that a terminal or Markdown can show.

Values are shown only as a module gets them, which the service has redacted.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from varstack.cli.api_types import EffectView, EnvironmentChangeView, SetView, SyncedOutcome
from varstack.cli.output.results import Line, count_of, name_list, table
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import effect_rows, settings_rows
from varstack.cli.transfer.preview import changed_row, created_row
from varstack.model.exact_json import Document, dumps

_NOT_SETTINGS = {"name", "ancestors", "revision", "actor", "at"}
_MOST_ROWS = 100
# Past this many, as at a first sync, the values of a module that wasn't used before are only counted.
_MOST_NEW_VALUES = 200


class PreviewSection(NamedTuple):
    """A titled part of the preview. Each row is a mark, a name and a change."""

    title: str
    rows: list[Line]

    def lines(self, indent: str = "") -> Iterator[Line]:
        yield from table(self.rows[:_MOST_ROWS], indent=indent)
        if (more := len(self.rows) - _MOST_ROWS) > 0:
            yield [Styled(f"{indent}... and {more:,} more, which --json lists", "faint")]


def sections(outcome: SyncedOutcome) -> list[PreviewSection]:
    """The preview's sections. The final values come first, since they are what a plan will see."""
    modules: list[Line] = [
        [Styled("+", "good"), name, version] for name, version in outcome["modules"].items()
    ]
    sections = [
        *_effects(outcome),
        PreviewSection("Module versions", modules),
        PreviewSection("Rules", _rule_rows(outcome)),
        PreviewSection(
            "Environments",
            [row for change in outcome["environment_changes"].values() for row in _environment(change)],
        ),
        PreviewSection(
            "Sets",
            [
                _set_row(place, outcome["sets_before"].get(place), after)
                for place, after in outcome["sets"].items()
            ],
        ),
    ]
    return [section for section in sections if section.rows]


def summary(outcome: SyncedOutcome) -> str:
    values = sum(len(effect["changes"]) for effect in outcome["impact"])
    pairs = sum(bool(effect["changes"]) for effect in outcome["impact"])
    counts = {
        "module version": outcome["modules"],
        "environment": outcome["environments"],
        "set": outcome["sets"],
    }
    written = ", ".join(count_of(len(items), noun) for noun, items in counts.items() if items)
    effect = f"{count_of(values, 'final value')} in {count_of(pairs, 'pair')} of environment and module"
    return f"It changes {effect if values else 'no final value'}.{written and f' It writes {written}.'}"


def text_lines(sections: list[PreviewSection]) -> Iterator[Line]:
    for section in sections:
        yield [Styled(section.title, "strong")]
        yield from section.lines("  ")


def _effects(outcome: SyncedOutcome) -> Iterator[PreviewSection]:
    effects, changes = outcome["impact"], outcome["environment_changes"]

    def is_new(effect: EffectView) -> bool:
        change = changes.get(effect["environment"])
        return change is not None and not (change["before"] and effect["module"] in change["before"]["uses"])

    only_counted = sum(len(effect["changes"]) for effect in effects if is_new(effect)) > _MOST_NEW_VALUES
    counts: list[Line] = []
    # A shared file changes many modules alike, which would bury the one that differs.
    alike: dict[tuple[str, str], list[EffectView]] = {}
    for effect in effects:
        module, place = effect["module"], f"in {effect['environment']}"
        state = "" if effect["valid"] else " (not valid)"
        if only_counted and is_new(effect):
            count = count_of(len(effect["changes"]), "value")
            counts.append([Styled("+", "good"), f"{module} {place}", count + state])
            continue
        alike.setdefault((place + state, dumps(effect["changes"])), []).append(effect)
    for (place, _), group in alike.items():
        modules = ", ".join(effect["module"] for effect in group)
        yield PreviewSection(f"{modules} {place}", effect_rows(group[0]))
    yield PreviewSection("Newly used", counts)


def _rule_rows(outcome: SyncedOutcome) -> list[Line]:
    if (rules := outcome.get("rules")) is None:
        return []
    marks = {"added": Styled("+", "good"), "changed": Styled("~", "changed"), "removed": Styled("-", "bad")}
    rows: list[Line] = [[marks[change], name] for name, change in rules.items()]
    return rows or [[marks["changed"], "their comments, or the pairs that they cover"]]


def _environment(both: EnvironmentChangeView) -> Iterator[Line]:
    before, after = both["before"], both["after"]
    name = after["name"]
    if before is None:
        yield [
            Styled("+", "good"),
            name,
            f"uses {name_list(sorted(after['uses']), 5)}" if after["uses"] else "",
        ]
        return
    fields = dict.fromkeys(sorted(after.keys() - _NOT_SETTINGS))
    for mark, path, change in settings_rows(_given(before), _given(after), fields):
        yield [mark, f"{name} {path}", change]


def _given(settings: Mapping[str, Any]) -> Document:
    """The settings without the empty ones, which mean the same as if left out."""
    parts = {key: _given(value) if isinstance(value, dict) else value for key, value in settings.items()}
    return {key: value for key, value in parts.items() if value or key == "uses"}


def _set_row(place: str, before: SetView | None, after: SetView | None) -> Line:
    if before and after:
        return changed_row(place, before, after)
    if after:
        return created_row(place, after)
    return [Styled("-", "bad"), place, count_of(len(before["variables"]) if before else 0, "value")]
