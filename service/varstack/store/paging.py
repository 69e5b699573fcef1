"""A page of the newest rows that match any of several conditions."""

import heapq
from collections.abc import Sequence
from itertools import groupby, islice
from typing import Any

from sqlalchemy import ColumnElement, literal, tuple_

from varstack.store.database import AnyRow, Database
from varstack.store.rows import AnySelect

Place = tuple[int, int]
# Past this many, so much matches that one scan from the newest row fills a page sooner.
MAX_BRANCHES = 24


def newest_first(
    database: Database,
    query: AnySelect,
    branches: Sequence[ColumnElement[bool]],
    order: tuple[ColumnElement[Any], ColumnElement[Any]],
    before: Place | None,
    limit: int,
) -> list[AnyRow]:
    """Each branch is asked on its own, to walk its own index: under an OR, all matches would be sorted."""
    if before:
        query = query.where(tuple_(*order) < tuple_(*map(literal, before)))
    query = query.order_by(*(column.desc() for column in order)).limit(limit)
    major, minor = (column.name for column in order)

    def place(row: AnyRow) -> Place:
        return getattr(row, major), getattr(row, minor)

    merged = heapq.merge(
        *(database.rows(query.where(branch)) for branch in branches), key=place, reverse=True
    )
    return [next(same) for _, same in islice(groupby(merged, place), limit)]
