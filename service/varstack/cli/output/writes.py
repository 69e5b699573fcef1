"""What a write changed, what follows from it, and whether it was saved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from varstack.cli.output.diagnostics import show_diagnostics, warn
from varstack.cli.output.results import Line, answer, counted, some_of, table
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.values import (
    ENVIRONMENT_DEFAULTS,
    SET_DEFAULTS,
    effect_rows,
    settings_rows,
    variable_rows,
)
from varstack.model.exact_json import Document

MOST_ROWS = 20
MOST_EFFECTS = 10
MOST_NAMES = 3


def show_write(outcome: Document, changes: Iterable[Line] = (), folder: str = "") -> None:
    """`changes` say what was written. `folder` is that of the files that diagnostics name."""
    show_warnings(outcome, folder)
    lines = [*changes, *impact_lines(outcome)] if outcome["changed"] or is_proposed(outcome) else []
    answer(outcome, [*lines, verdict(outcome)])
    if outcome["changed"] and not (
        outcome["dry_run"] or all(effect["valid"] for effect in outcome["impact"])
    ):
        note("The write succeeded, but a module gets no values where it is not valid. See `varstack status`.")


def show_warnings(outcome: Document, folder: str = "") -> None:
    found = list(outcome["diagnostics"])
    for effect in outcome["impact"]:
        scope = {"environment": effect["environment"], "module": effect["module"]}
        found += [
            each | scope for each in effect["diagnostics"] if each | scope not in outcome["diagnostics"]
        ]
    show_diagnostics((each for each in found if each["severity"] != "info"), folder)
    if broken := outcome.get("broken_elsewhere"):
        warn(
            "broken_elsewhere",
            f"this brings errors to {counted(broken, 'module')} outside the token's grants",
        )


def show_notes(outcome: Document) -> None:
    """What the write itself says that it left undone."""
    show_diagnostics(each for each in outcome["diagnostics"] if each["severity"] == "info")


def is_proposed(outcome: Document) -> bool:
    return outcome.get("state") == "open"


def approvals_needed(needs: Mapping[str, int]) -> str:
    each = [f"{counted(count, 'approval')} for {name}" for name, count in needs.items()]
    return some_of(each, 5) or "approval for an environment outside the token's grants"


def verdict(outcome: Document) -> Line:
    if is_proposed(outcome):
        opened = Styled(f"Proposed as {outcome['id']}.", "changed")
        return [opened, f" Nothing is saved until it has {approvals_needed(outcome['needs'])}."]
    if not outcome["changed"]:
        return ["Nothing to change."]
    if outcome["dry_run"]:
        review = f" It would need {approvals_needed(outcome['needs'])}." if "needs" in outcome else ""
        return [Styled("Dry run: nothing was saved.", "changed"), review]
    return [Styled(f"Saved as revision {outcome['revision']}.", "good")]


def impact_lines(outcome: Document, whole: bool = False) -> Iterator[Line]:
    for field, title in (("impact", "Effect on"), ("impact_if_unpinned", "If it were unpinned:")):
        effects = outcome.get(field) or []
        for effect in effects if whole else effects[:MOST_EFFECTS]:
            heading = f"{title} {_places(effect)}"
            yield from section(
                [heading, Styled("" if effect["valid"] else " (not valid)", "bad")],
                effect_rows(effect, whole),
                None if whole else MOST_ROWS,
            )
        if len(effects) > MOST_EFFECTS and not whole:
            yield [f"... and {counted(len(effects) - MOST_EFFECTS, 'more effect')}, which --json lists"]


def _places(effect: Document) -> str:
    group = effect.get("group")
    if not group or group["count"] == 1:
        return f"{effect['module']} {effect['version']} in {effect['environment']}"
    modules, environments = (
        _some(group[f"{kind}s"], group[f"{kind}_count"]) for kind in ("module", "environment")
    )
    return f"{modules} in {environments}, alike in all {group['count']:,}"


def _some(names: Sequence[str], count: int) -> str:
    return ", ".join(names[:MOST_NAMES]) + (f" and {count - MOST_NAMES:,} more" if count > MOST_NAMES else "")


def section(heading: Line, rows: Sequence[Line], most: int | None = MOST_ROWS) -> Iterator[Line]:
    yield heading
    yield from table(rows[:most], indent="  ")
    if most and len(rows) > most:
        yield [Styled(f"  ... and {len(rows) - most:,} more", "faint")]


def changed_sets(before: Mapping[str, Document | None], outcome: Document) -> Iterator[Line]:
    """For each of the `sets` in the answer to a change."""
    for place, after in outcome["sets"].items():
        yield from set_lines(place, before.get(place), after, outcome.get("paths", {}).get(place))


def set_lines(
    place: str, before: Document | None, after: Document | None, paths: Document | None = None
) -> Iterator[Line]:
    """How a set changed. None is a set that doesn't exist. `paths` are as the service gives them."""
    old: Document = before["variables"] if before else {}
    new: Document = after["variables"] if after else {}
    rows = list(settings_rows(before, after, SET_DEFAULTS)) if after else []
    # What goes is listed first, so that a long list doesn't hide it.
    for name in sorted(old | new, key=lambda name: (name in new, name not in old, name)):
        if old.get(name) != new.get(name):
            rows += variable_rows(name, old.get(name), new.get(name), (paths or {}).get(name))
    return section(titled(f"set {place}", before, after), rows)


def environment_changes(name: str, before: Document | None, after: Document) -> Iterator[Line]:
    rows = list(settings_rows(before, after, ENVIRONMENT_DEFAULTS))
    return section(titled(f"environment {name}", before, after), rows)


def titled(name: str, before: Document | None, after: Document | None) -> Line:
    return [Styled(name, "strong"), " (new)" if before is None else " (deleted)" if after is None else ""]
