"""The items of the audit trail, as `history` and `audit` show them."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import islice
from typing import Any

from varstack.cli.api_types import AuditItem, ProposedChange
from varstack.cli.output.results import Line, format_time, print_result
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import ENVIRONMENT_DEFAULTS, SET_DEFAULTS, settings_rows, variable_rows
from varstack.cli.output.writes import MOST_ROWS, section

_SETTINGS = {"environment": ENVIRONMENT_DEFAULTS, "set": SET_DEFAULTS}
_OUTPUT_MARKS = {
    "added": Styled("+", "good"),
    "changed": Styled("~", "changed"),
    "removed": Styled("-", "bad"),
    "purged": Styled("-", "bad"),
}


def show_events(items: Sequence[AuditItem]) -> None:
    lines = (line for item in items for line in _event_lines(item))
    print_result({"items": items}, lines if items else [["No change matches."]])


def _event_lines(item: AuditItem) -> Iterator[Line]:
    heading: Line = [
        Styled(f"revision {item['revision']}", "strong"),
        Styled(f"  {format_time(item['at'])}", "faint"),
        f"  {item['actor']}  {describe_action(item)}",
        Styled(" (forced)" if item["forced"] else "", "bad"),
        Styled(" (emergency)" if item.get("emergency") else "", "bad"),
        f" (proposal {item['proposal']}, approved by {', '.join(item['approvers'])})"
        if item.get("approvers")
        else "",
        Styled(f"  {item['message']}" if item["message"] else "", "info"),
    ]
    return event_section(heading, item)


def describe_action(item: AuditItem | ProposedChange) -> str:
    place = "/".join(filter(None, [item["environment"], item["set"]]))
    return " ".join(filter(None, [item["action"], place, item["module"], item["subject"]]))


def event_section(heading: Line, item: AuditItem | ProposedChange, whole: bool = False) -> Iterator[Line]:
    rows: list[Line] = []
    if item["after"] and (defaults := _SETTINGS.get(item["action"].partition(".")[0])):
        rows += settings_rows(item["before"], item["after"], defaults, whole)
    if item["action"].startswith("outputs."):
        rows += (
            [mark, name, ""] for kind, mark in _OUTPUT_MARKS.items() for name in item["after"].get(kind, ())
        )
    if item["action"].startswith("rules."):
        rows += _rule_rows(item["before"], item["after"])
    for change in item["changes"]:
        rows += variable_rows(
            change["variable"], change["before"], change["after"], change.get("paths"), whole
        )
        if earlier := change.get("renamed_from"):
            rows.append(["", "", Styled(f"renamed from {earlier}", "faint")])
        elif origin := change.get("copy_of"):
            rows.append(
                ["", "", Styled("copy of {variable} in {environment}/{set}".format_map(origin), "faint")]
            )
    return section(heading, rows, None if whole else MOST_ROWS)


def _rule_rows(before: Any, after: Any) -> Iterator[Line]:
    """The lines that differ in each file of rules, with a few around them."""
    old: dict[str, str] = before["files"] if before else {}
    new: dict[str, str] = after["files"] if after else {}
    for file in sorted({*old, *new}):
        lines = unified_diff(old.get(file, "").splitlines(), new.get(file, "").splitlines(), lineterm="")
        for line in islice(lines, 2, None):
            if line.startswith("@@"):
                yield ["", Styled(f"{file} {line}", "faint"), ""]
            else:
                yield [Styled(line[0], "good" if line[0] == "+" else "bad"), line[1:], ""]
