"""What a write changed, what follows from it, and whether it was saved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from varstack.cli.api_types import (
    ChangedOutcome,
    EffectView,
    Outcome,
    PathChange,
    ProposalView,
    SetView,
)
from varstack.cli.output.diagnostics import show_diagnostics, warn
from varstack.cli.output.results import Line, count_of, name_list, print_result, table
from varstack.cli.output.statuses import diagnostics_of
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.values import (
    ENVIRONMENT_DEFAULTS,
    SET_DEFAULTS,
    effect_rows,
    settings_rows,
    variable_rows,
)

MOST_ROWS = 20
MOST_EFFECTS = 10
MOST_NAMES = 3


def show_write(outcome: Outcome, changes: Iterable[Line] = (), folder: str = "") -> None:
    """Print a write's result.

    `changes` say what was written, and `folder` is where diagnostics' files are.
    """
    show_warnings(outcome, folder)
    lines = [*changes, *impact_lines(outcome)] if outcome["changed"] or is_proposed(outcome) else []
    print_result(outcome, [*lines, outcome_line(outcome)])
    if outcome["changed"] and not (
        outcome["dry_run"] or all(effect["valid"] for effect in outcome["impact"])
    ):
        note("The write succeeded, but a module gets no values where it is not valid. See `varstack status`.")


def show_warnings(outcome: Outcome | ProposalView, folder: str = "") -> None:
    diagnostics = list(outcome["diagnostics"])
    for effect in outcome["impact"]:
        diagnostics += (
            diagnostic for diagnostic in diagnostics_of([effect]) if diagnostic not in outcome["diagnostics"]
        )
    show_diagnostics((diagnostic for diagnostic in diagnostics if diagnostic["severity"] != "info"), folder)
    if broken := cast(Outcome, outcome).get("broken_elsewhere"):
        warn(
            "broken_elsewhere",
            f"this brings errors to {count_of(broken, 'module')} outside the token's grants",
        )


def show_notes(outcome: Outcome) -> None:
    """Print the write's own notes on what it left undone."""
    show_diagnostics(diagnostic for diagnostic in outcome["diagnostics"] if diagnostic["severity"] == "info")


def is_proposed(outcome: Outcome) -> bool:
    return outcome.get("state") == "open"


def approvals_needed(needs: Mapping[str, int]) -> str:
    parts = [f"{count_of(count, 'approval')} for {name}" for name, count in needs.items()]
    return name_list(parts, 5) or "approval for an environment outside the token's grants"


def outcome_line(outcome: Outcome) -> Line:
    if is_proposed(outcome):
        opened = Styled(f"Proposed as {outcome['id']}.", "changed")
        return [
            opened,
            f" Nothing is saved until it has {approvals_needed(outcome['needs'])}.",
            f" An approver runs `varstack proposal approve {outcome['id']}`.",
        ]
    if not outcome["changed"]:
        return ["Nothing to change."]
    if outcome["dry_run"]:
        review = f" It would need {approvals_needed(outcome['needs'])}." if "needs" in outcome else ""
        return [Styled("Dry run: nothing was saved.", "changed"), review]
    return [Styled(f"Saved as revision {outcome['revision']}.", "good")]


def impact_lines(outcome: Outcome | ProposalView, whole: bool = False) -> Iterator[Line]:
    unpinned = cast(Outcome, outcome).get("impact_if_unpinned", [])
    for title, effects in (("Effect on", outcome["impact"]), ("If it were unpinned:", unpinned)):
        for effect in effects if whole else effects[:MOST_EFFECTS]:
            heading = f"{title} {_places(effect)}"
            yield from section(
                [heading, Styled("" if effect["valid"] else " (not valid)", "bad")],
                effect_rows(effect, whole),
                None if whole else MOST_ROWS,
            )
            for error in effect.get("remaining", [])[:MOST_NAMES]:
                yield [Styled(f"  still: {error['summary']}", "bad")]
        if len(effects) > MOST_EFFECTS and not whole:
            yield [f"... and {count_of(len(effects) - MOST_EFFECTS, 'more effect')}, which --json lists"]


def _places(effect: EffectView) -> str:
    group = effect.get("group")
    if not group or group["count"] == 1:
        return f"{effect['module']} {effect['version']} in {effect['environment']}"
    modules = _some(group["modules"], group["module_count"])
    environments = _some(group["environments"], group["environment_count"])
    return f"{modules} in {environments}, alike in all {group['count']:,}"


def _some(names: Sequence[str], count: int) -> str:
    return ", ".join(names[:MOST_NAMES]) + (f" and {count - MOST_NAMES:,} more" if count > MOST_NAMES else "")


def section(heading: Line, rows: Sequence[Line], most: int | None = MOST_ROWS) -> Iterator[Line]:
    yield heading
    yield from table(rows[:most], indent="  ")
    if most and len(rows) > most:
        yield [Styled(f"  ... and {len(rows) - most:,} more", "faint")]


def changed_sets(before: Mapping[str, SetView | None], outcome: ChangedOutcome) -> Iterator[Line]:
    """The lines that show how each of the outcome's `sets` changed."""
    for place, after in outcome["sets"].items():
        if after != before.get(place):
            yield from set_lines(place, before.get(place), after, outcome.get("paths", {}).get(place))


def set_lines(
    place: str,
    before: SetView | None,
    after: SetView | None,
    paths: Mapping[str, list[PathChange]] | None = None,
) -> Iterator[Line]:
    """How a set changed. None is a set that doesn't exist. `paths` are as the service gives them."""
    old = before["variables"] if before else {}
    new = after["variables"] if after else {}
    rows = list(settings_rows(before, after, SET_DEFAULTS)) if after else []
    # What goes is listed first, so that a long list doesn't hide it.
    for name in sorted(old | new, key=lambda name: (name in new, name not in old, name)):
        if old.get(name) != new.get(name):
            rows += variable_rows(name, old.get(name), new.get(name), (paths or {}).get(name))
    return section(change_heading(f"set {place}", before, after), rows)


def environment_changes(
    name: str, before: Mapping[str, Any] | None, after: Mapping[str, Any]
) -> Iterator[Line]:
    rows = list(settings_rows(before, after, ENVIRONMENT_DEFAULTS))
    return section(change_heading(f"environment {name}", before, after), rows)


def change_heading(name: str, before: object, after: object) -> Line:
    return [Styled(name, "strong"), " (new)" if before is None else " (deleted)" if after is None else ""]
