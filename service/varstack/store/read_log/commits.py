"""Committing the read log's rows, for many fetches at once."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import JSON, Column, Insert, Select, Text, bindparam, cast, column, func, insert, select
from sqlalchemy.dialects import postgresql, sqlite

from varstack.store.database.connections import Database
from varstack.store.database.direct import DirectConnection, Parameters, Statement
from varstack.store.read_log.read_tables import overrides, reads

_READ_COLUMNS = [column for column in reads.c if column is not reads.c.id]
_OVERRIDE_KEY = itemgetter(*(column.name for column in overrides.primary_key))


class Logged(NamedTuple):
    """A row of `reads`, and the rows of `overrides` that it counts towards. JSON columns hold text."""

    read: Parameters
    overrides: Sequence[Parameters]


class ReadCommits:
    """Commits batches of reads, for one thread at a time."""

    def __init__(self, database: Database) -> None:
        self._line = DirectConnection(database)
        self._insert = Statement(database, insert(reads).values(_parameters(_READ_COLUMNS)).inline())
        counting = _adding_up(database.upsert(overrides).values(_parameters(overrides.c)))
        self._count = Statement(database, counting)
        self._all_at_once = None if database.is_sqlite else Statement(database, _all_at_once())

    def commit(self, batch: Sequence[Logged]) -> None:
        rows, counts = [logged.read for logged in batch], _totals(batch)
        if self._all_at_once and (counts or len(rows) > 1):
            self._line.write([(self._all_at_once, {"rows": _text(rows), "counts": _text(counts)})])
        else:
            calls = [(self._insert, row) for row in rows]
            self._line.write(calls + [(self._count, count) for count in counts])


def _totals(batch: Sequence[Logged]) -> list[Parameters]:
    """One for each key, and in the keys' order, so that two replicas can't deadlock over the same counts."""
    totals: dict[tuple[str, ...], Parameters] = {}
    for logged in batch:
        for count in logged.overrides:
            key = _OVERRIDE_KEY(count)
            if earlier := totals.get(key):
                count = {**earlier, "last_at": count["last_at"], "count": earlier["count"] + count["count"]}
            totals[key] = count
    return [totals[key] for key in sorted(totals)]


def _all_at_once() -> Insert:
    """For PostgreSQL, where each statement is a round trip. Its parameters are JSON arrays of rows."""
    logging = insert(reads).from_select(_READ_COLUMNS, _records("rows", _READ_COLUMNS))
    counting = postgresql.insert(overrides).from_select(list(overrides.c), _records("counts", overrides.c))
    return _adding_up(counting).add_cte(logging.cte("logged"))


def _records(parameter: str, columns: Iterable[Column[Any]]) -> Select[Any]:
    # A document travels as a string: json_to_recordset would refuse a \u0000 inside it.
    holds_json = {column: isinstance(column.type, JSON) for column in columns}
    fields = [
        column(table_column.name, Text if is_json else table_column.type)
        for table_column, is_json in holds_json.items()
    ]
    array = func.json_to_recordset(cast(bindparam(parameter), JSON))
    records = array.table_valued(*fields).render_derived(with_types=True).c
    return select(
        *(
            cast(records[column.name], JSON) if is_json else records[column.name]
            for column, is_json in holds_json.items()
        )
    )


def _adding_up(counting: sqlite.Insert | postgresql.Insert) -> Insert:
    again = {"last_at": counting.excluded.last_at, "count": overrides.c["count"] + counting.excluded["count"]}
    return counting.on_conflict_do_update(index_elements=list(overrides.primary_key), set_=again)


def _parameters(columns: Iterable[Column[Any]]) -> Parameters:
    return {column.name: bindparam(column.name) for column in columns}


def _text(rows: Sequence[Parameters]) -> str:
    return msgspec.json.encode(rows).decode()
