"""Writing a `varstack.toml` from top to bottom, with comments."""

import textwrap
from collections.abc import Iterable

import tomlkit
from tomlkit.items import Item

from varstack.cli.output.terminal import printable
from varstack.model.exact_json import Document

_WIDTH = 100
_LONGEST_LIST = 80


class TomlWriter:
    """Builds the text of a `varstack.toml`. A field that is None or an empty list is left out."""

    def __init__(self) -> None:
        self._parts: list[str] = []

    def text(self) -> str:
        return "\n".join(self._parts)

    def comment(self, text: str) -> None:
        self._parts.append(_comments([text]))

    def listing(self, title: str, lines: Iterable[str]) -> None:
        self._parts.append("".join(map(_comment, [title, *(f"  {line}" for line in lines)])))

    def setting(self, key: str, value: object, comments: Iterable[str] = ()) -> None:
        """Add a top-level setting. These must come before any table."""
        self._parts.append(_comments(comments) + _fields({key: value}))

    def table(self, kind: str, name: str, fields: Document, comments: Iterable[str] = ()) -> None:
        self._parts.append(
            f"{_comments(comments)}[{kind}.{tomlkit.key(name).as_string()}]\n{_fields(fields)}"
        )

    def lines(self, name: str, tables: Document, comments: Iterable[str] = ()) -> None:
        """Add a table of small tables, each on one line."""
        body = "".join(_fields({key: table}) for key, table in tables.items())
        self._parts.append(f"{_comments(comments)}[{name}]\n{body}")

    def values(self, fields: Document, comments: Iterable[str] = ()) -> None:
        self._parts.append(f"{_comments(comments)}[[values]]\n{_fields(fields)}")


def _fields(fields: Document) -> str:
    return tomlkit.dumps({key: _item(value) for key, value in fields.items() if value not in (None, [])})


def _item(value: object) -> Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(part) for key, part in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(value)
        return array.multiline(len(array.as_string()) > _LONGEST_LIST)
    item: Item = tomlkit.item(value)
    return item


def _comments(sentences: Iterable[str]) -> str:
    lines = (line for text in sentences for line in textwrap.wrap(text, _WIDTH, break_on_hyphens=False))
    return "".join(map(_comment, lines))


def _comment(line: str) -> str:
    return f"# {printable(line).replace(chr(10), ' ')}\n"
