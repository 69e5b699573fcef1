"""Reading the read log."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from sqlalchemy import ColumnElement, and_, exists, literal, select, true, tuple_

from varstack.model.events import Author, Filters
from varstack.model.reads import Origin, Origins, Override, Read, ReadAction
from varstack.store.database import AnyRow, Database, in_batches
from varstack.store.paging import MAX_BRANCHES, Place, newest_first
from varstack.store.read_tables import origins, overrides, reads
from varstack.store.times import from_micros, to_micros


def find_reads(
    database: Database, filters: Filters, environments: Sequence[str] | None, before: Place | None, limit: int
) -> list[tuple[Place, Read]]:
    """Newest first, in `environments` or in all. With a `variable` filter, each has only that variable."""
    equal = {"actor": filters.actor, "action": filters.action, "module": filters.module}
    query = select(reads).where(
        *(reads.c[column] == value for column, value in equal.items() if value is not None)
    )
    if filters.since:
        query = query.where(reads.c.at >= to_micros(filters.since))
    if filters.until:
        query = query.where(reads.c.at < to_micros(filters.until))
    branches = _branches(database, filters, environments)
    rows = newest_first(database, query, branches, (reads.c.at, reads.c.id), before, limit)
    shared = _origins(database, {row.origins for row in rows}, filters.variable)
    return [((row.at, row.id), _read(row, shared[row.origins], filters.variable)) for row in rows]


def find_overrides(
    database: Database, environment: str, after: Sequence[str] | None, limit: int
) -> list[Override]:
    """By module, variable and actor."""
    order = (overrides.c.module, overrides.c.variable, overrides.c.actor)
    query = select(overrides).where(overrides.c.environment == environment).order_by(*order).limit(limit)
    if after:
        query = query.where(tuple_(*order) > tuple_(*map(literal, after)))
    return [
        Override(environment, module, variable, actor, from_micros(first), from_micros(last), count)
        for _, module, variable, actor, first, last, count in database.rows(query)
    ]


def _branches(
    database: Database, filters: Filters, environments: Sequence[str] | None
) -> list[ColumnElement[bool]]:
    """Conditions that each walk one index: that of the origins where few match, else the environment's."""
    named = {"variable": filters.variable, "set_name": filters.set}
    wanted = [origins.c[column] == value for column, value in named.items() if value is not None]
    anywhere = (
        [true()]
        if environments is None
        else [reads.c.environment.concat("").in_(batch) for batch in in_batches(environments)]
    )
    if wanted:
        digests = database.rows(select(origins.c.digest).where(*wanted).distinct().limit(MAX_BRANCHES + 1))
        if len(digests) <= MAX_BRANCHES:
            return [and_(reads.c.origins == row.digest, place) for row in digests for place in anywhere]
    few = environments is not None and len(environments) <= MAX_BRANCHES
    places = [reads.c.environment == name for name in environments or ()] if few else anywhere
    having = exists().where(origins.c.digest == reads.c.origins, *wanted) if wanted else true()
    return [and_(place, having) for place in places]


def _origins(database: Database, digests: set[str], variable: str | None) -> dict[str, Origins]:
    query = (
        select(origins).where(origins.c.digest.in_(digests)).order_by(origins.c.digest, origins.c.variable)
    )
    found: defaultdict[str, dict[str, Origin]] = defaultdict(dict)
    for row in database.rows(query.where(origins.c.variable == variable) if variable else query):
        found[row.digest][row.variable] = Origin(row.kind, row.environment, row.set_name)
    return {digest: Origins(found[digest]) for digest in digests}


def _read(row: AnyRow, shared: Origins, variable: str | None) -> Read:
    exceptions = msgspec.convert(row.exceptions or {}, dict[str, Origin])
    return Read(
        from_micros(row.at),
        Author(row.actor_id, row.actor, row.claims, row.request_id),
        ReadAction(row.action),
        row.environment,
        row.module,
        row.version,
        row.revision,
        row.revealed,
        row.valid,
        shared,
        {name: origin for name, origin in exceptions.items() if variable in (None, name)},
    )
