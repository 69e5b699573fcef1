"""A command's result on stdout: lines for people or, with `--json`, one document."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import click

from varstack.cli.output.terminal import Styled, print_json, say

# The keys in click's `Context.meta` under which `--json` and `--override` are noted.
WANTS_JSON = "varstack.json"
WANTS_OVERRIDE = "varstack.override"

Cell: TypeAlias = str | Styled
Line: TypeAlias = Sequence[Cell]

# One very long cell doesn't push a whole column out.
_WIDEST_COLUMN = 72


def wants_json() -> bool:
    return _is_noted(WANTS_JSON)


def wants_override() -> bool:
    return _is_noted(WANTS_OVERRIDE)


def _is_noted(key: str) -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get(key))


def print_result(document: Any, lines: Iterable[Line]) -> None:
    if wants_json():
        print_json(document)
        return
    for line in lines:
        say(*line)


def print_list(items: Sequence[Any], heading: Sequence[str], rows: Iterable[Line], if_empty: str) -> None:
    """A list, as `{"items": [...]}` or as a table."""
    print_result({"items": items}, table(rows, heading) if items else [[if_empty]])


def table(rows: Iterable[Line], heading: Sequence[str] = (), indent: str = "") -> Iterator[Line]:
    """Aligned lines. The rows are of one length, and a column that is empty in all is left out."""
    cells = [[cell if isinstance(cell, Styled) else Styled(cell) for cell in row] for row in rows]
    if not cells:
        return
    used = [index for index in range(len(cells[0])) if any(row[index].text for row in cells)]
    if heading:
        cells.insert(0, [Styled(title.upper(), "faint") for title in heading])
    widths = {index: min(max(_width(row[index].text) for row in cells), _WIDEST_COLUMN) for index in used}
    for row in cells:
        line: list[Cell] = []
        gap = indent
        for index in used:
            if row[index].text:
                line += [gap, row[index]]
                gap = ""
            gap += " " * (max(widths[index] - _width(row[index].text), 0) + 2)
        yield line


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name_list(names: Sequence[str], most: int = 10) -> str:
    """The first names, and how many more there are. A single one more is named too."""
    most += len(names) == most + 1
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def format_time(time: str | None) -> str:
    """The API's time, to the second. `--at` and `--since` take it back."""
    return f"{time[:19]}Z" if time else ""
