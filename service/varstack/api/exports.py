"""The audit trail, the read log and the runs as streams of CSV or NDJSON."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec
from flask import Response

from varstack.operations.audit.search import export
from varstack.operations.paging import Paging
from varstack.operations.views.audit import AuditItem, ReadItem
from varstack.operations.views.base import Page, View, encode
from varstack.operations.views.runs import RunView
from varstack.operations.views.sets import EntryView
from varstack.scheduler import mark_committed, pause

V = TypeVar("V", bound=View)
MEDIA_TYPES = {"csv": "text/csv", "ndjson": "application/x-ndjson"}
STREAMS = {"content": {media: {"schema": {"type": "string"}} for media in MEDIA_TYPES.values()}}
_CHUNK_CHARACTERS = 64 * 1024
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True, slots=True)
class Sheet(Generic[V]):
    """A CSV's file name, its columns, and the rows that one item makes."""

    name: str
    columns: tuple[str, ...]
    rows: Callable[[V], Iterable[Iterable[object]]]


_WRITE_COLUMNS = (
    "revision",
    "at",
    "actor",
    "actor_id",
    "claims",
    "action",
    "environment",
    "set",
    "module",
    "subject",
    "message",
    "forced",
    "request_id",
)
_REVIEW_COLUMNS = ("proposal", "approvers", "emergency")


def _write_rows(item: AuditItem) -> Iterator[list[object]]:
    """A row for each entry that changed, and one with no variable for the settings, if they changed too."""
    heading = [getattr(item, column) for column in _WRITE_COLUMNS]
    review = [item.proposal, item.approvers or None, item.emergency]
    if not item.changes or (item.before and item.after and item.before != item.after):
        yield [*heading, None, item.before, item.after, *review]
    for change in item.changes:
        yield [*heading, change.variable, _content(change.before), _content(change.after), *review]


def _content(entry: EntryView | None) -> object:
    if entry is None or entry.redacted:
        return entry and ("(purged)" if entry.purged else "(redacted)")
    if isinstance(entry.value, msgspec.Raw):
        return entry.value
    if entry.expr is not None:
        return {"expr": entry.expr}
    if entry.patch:
        return {"patch": entry.patch}
    return (
        {"secret_ref": entry.secret_ref}
        if entry.secret_ref
        else entry.raw
        if entry.hcl is None
        else entry.hcl
    )


WRITES = Sheet("audit", (*_WRITE_COLUMNS, "variable", "before", "after", *_REVIEW_COLUMNS), _write_rows)
READS: Sheet[ReadItem] = Sheet(
    "reads", ReadItem.__struct_fields__, lambda item: [msgspec.structs.astuple(item)]
)
RUNS: Sheet[RunView] = Sheet("runs", RunView.__struct_fields__, lambda item: [msgspec.structs.astuple(item)])


def page_or_stream(
    fetch: Callable[[Paging], Page[V]], query: dict[str, Any], sheet: Sheet[V]
) -> Page[V] | Response:
    """One page, or every item if the query's `format` is that of an export."""
    if query["format"] == "json":
        return fetch(query["paging"])
    return export_response(export(fetch, query["paging"].cursor), query["format"], sheet)


def export_response(items: Iterable[V], form: str, sheet: Sheet[V]) -> Response:
    items = _pausing(items)
    chunks = _csv(items, sheet) if form == "csv" else (encode(item) + b"\n" for item in items)
    headers = {"Content-Disposition": f'attachment; filename="{sheet.name}.{form}"'}
    return Response(chunks, mimetype=MEDIA_TYPES[form], headers=headers)


def _pausing(items: Iterable[V]) -> Iterator[V]:
    mark_committed()
    for item in items:
        pause()
        yield item


def _csv(items: Iterable[V], sheet: Sheet[V]) -> Iterator[bytes]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(sheet.columns)
    for item in items:
        writer.writerows(map(_cell, row) for row in sheet.rows(item))
        if buffer.tell() > _CHUNK_CHARACTERS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def _cell(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from reading the text as a formula."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else encode(value).decode()
    if isinstance(value, datetime):
        return text.strip('"')
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r")) else text
