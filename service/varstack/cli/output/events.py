"""The items of the audit trail, as `history` and `audit` show them."""

from collections.abc import Iterator, Sequence

from varstack.cli.documents import Document
from varstack.cli.output.results import Line, answer, moment
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import ENVIRONMENT_DEFAULTS, SET_DEFAULTS, settings_rows, variable_rows
from varstack.cli.output.writes import section

_SETTINGS = {"environment": ENVIRONMENT_DEFAULTS, "set": SET_DEFAULTS}


def show_events(items: Sequence[Document]) -> None:
    lines = (line for item in items for line in _event_lines(item))
    answer({"items": items}, lines if items else [["No change matches."]])


def _event_lines(item: Document) -> Iterator[Line]:
    place = "/".join(filter(None, [item["environment"], item["set"]]))
    subject = " ".join(filter(None, [place, item["module"], item["subject"]]))
    heading: Line = [
        Styled(f"revision {item['revision']}", "strong"),
        Styled(f"  {moment(item['at'])}", "faint"),
        f"  {item['actor']}  {item['action']} {subject}".rstrip(),
        Styled(" (forced)" if item["forced"] else "", "bad"),
        Styled(f"  {item['message']}" if item["message"] else "", "info"),
    ]
    rows: list[Line] = []
    if item["after"] and (defaults := _SETTINGS.get(item["action"].partition(".")[0])):
        rows += settings_rows(item["before"], item["after"], defaults)
    for change in item["changes"]:
        rows += variable_rows(change["variable"], change["before"], change["after"], change.get("paths"))
        if earlier := change.get("renamed_from"):
            rows.append(["", "", Styled(f"renamed from {earlier}", "faint")])
        elif origin := change.get("copy_of"):
            rows.append(
                ["", "", Styled("copy of {variable} in {environment}/{set}".format_map(origin), "faint")]
            )
    return section(heading, rows)
