"""Reading the read log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, bindparam, exists, literal, or_, select, tuple_

from varstack.model.audit.events import AuditFilters, Author
from varstack.model.audit.reads import Origin, Origins, Override, Read, ReadAction
from varstack.store.database.connections import AnyRow, Database
from varstack.store.database.times import from_micros, to_micros
from varstack.store.read_log.read_tables import REPORT_WITH_TFVARS, origins, overrides, read_kinds, reads
from varstack.store.state.tables import Name

# With more kinds than this, so much matches that a scan from the newest read fills a page sooner.
MOST_KINDS = 5000
_READS = select(reads, *(column for column in read_kinds.c if column.name != "digest")).join(
    read_kinds, read_kinds.c.digest == reads.c.kind
)
_HOLDING_TFVARS = (ReadAction.TFVARS.value, REPORT_WITH_TFVARS)
_KINDS_OF_ACTION: dict[str, tuple[str, ...]] = {
    ReadAction.TFVARS: _HOLDING_TFVARS,
    ReadAction.RESOLVE: (ReadAction.RESOLVE.value, REPORT_WITH_TFVARS),
}
# A read's time and id.
ReadPosition = tuple[int, int]
Conditions = list[ColumnElement[bool]]


class _Window(NamedTuple):
    """A range of the log, with one bound at each end. Given two, SQLite may enter an index by the looser."""

    since: int
    before: ReadPosition | None
    revealed: bool | None
    revisions: range | None = None

    @property
    def conditions(self) -> Conditions:
        ending = [tuple_(reads.c.at, reads.c.id) < tuple_(*map(literal, self.before))] if self.before else []
        secrets = [] if self.revealed is None else [reads.c.revealed == self.revealed]
        span = self.revisions
        answered = [] if span is None else [reads.c.revision >= span.start, reads.c.revision < span.stop]
        return [reads.c.at >= self.since, *ending, *secrets, *answered]


class Heirs(NamedTuple):
    """Further environments, whose reads count where they got a value of the `ancestor`."""

    ancestor: str
    environments: Sequence[str]


class Alias(NamedTuple):
    """Another name of a variable, which it had in these `sets` at these `revisions`."""

    variable: str
    revisions: range
    sets: Sequence[tuple[str, str]]


class Fetch(NamedTuple):
    """The revision and version that a fetch got. `version` is None for an inline module."""

    revision: int
    version: str | None


def last_fetches(database: Database, environments: Sequence[str]) -> dict[tuple[str, str], Fetch]:
    """By environment and module, the newest answer that held tfvars."""
    own = reads.alias()
    newest = select(own.c.id).where(own.c.kind == read_kinds.c.digest, own.c.valid)
    newest = newest.order_by(own.c.at.desc(), own.c.id.desc()).limit(1).correlate(read_kinds)
    query = select(read_kinds.c.environment, read_kinds.c.module, reads.c.revision, reads.c.version)
    query = query.select_from(read_kinds).join(reads, reads.c.id == newest.scalar_subquery())
    query = query.where(read_kinds.c.action.in_(_HOLDING_TFVARS), _among(environments))
    rows = database.rows(query.order_by(reads.c.at, reads.c.id))
    return {(row.environment, row.module): Fetch(row.revision, row.version) for row in rows}


def find_reads(
    database: Database,
    filters: AuditFilters,
    environments: Sequence[str] | None,
    before: ReadPosition | None,
    limit: int,
    heirs: Heirs | None = None,
    alias: Alias | None = None,
) -> list[tuple[ReadPosition, Read]]:
    """Reads, newest first, in `environments` or in all. With a `variable` filter, each has only that.

    An `alias` takes the place of the filters `variable` and `set`.
    """
    window = _of_time(filters, before)
    if alias:
        filters = replace(filters, variable=alias.variable, set=None)
        window = window._replace(revisions=alias.revisions)
    wanted = _of_kinds(filters, environments, heirs, alias)
    kinds = (
        database.rows(select(read_kinds.c.digest).where(*wanted).limit(MOST_KINDS + 1)) if wanted else None
    )
    if kinds is None or len(kinds) > MOST_KINDS:
        query = _READS.where(*wanted, *window.conditions).order_by(reads.c.at.desc(), reads.c.id.desc())
    else:
        # "+ 0" keeps a planner from walking the index of time, past all the other kinds.
        query = _READS.where(*_within_a_page(database, [kind.digest for kind in kinds], window, limit))
        query = query.order_by((reads.c.at + 0).desc(), reads.c.id.desc())
    rows = database.rows(query.limit(limit))
    shared = _origins(database, {row.origins for row in rows}, filters.variable)
    return [((row.at, row.id), _read(row, shared[row.origins], filters.variable)) for row in rows]


def find_overrides(
    database: Database, environment: str, after: Sequence[str] | None, limit: int
) -> list[Override]:
    """The stored values that requests overrode, by module, variable and actor."""
    order = (overrides.c.module, overrides.c.variable, overrides.c.actor)
    query = select(overrides).where(overrides.c.environment == environment).order_by(*order).limit(limit)
    if after:
        query = query.where(tuple_(*order) > tuple_(*map(literal, after)))
    return [
        Override(environment, module, variable, actor, from_micros(first), from_micros(last), count)
        for _, module, variable, actor, first, last, count in database.rows(query)
    ]


def _of_kinds(
    filters: AuditFilters, environments: Sequence[str] | None, heirs: Heirs | None, alias: Alias | None
) -> Conditions:
    equal = {"actor": filters.actor, "module": filters.module}
    conditions = [read_kinds.c[column] == value for column, value in equal.items() if value is not None]
    if filters.action:
        conditions.append(read_kinds.c.action.in_(_KINDS_OF_ACTION.get(filters.action, [filters.action])))
    named = {"variable": filters.variable, "set_name": filters.set}
    having = [origins.c[column] == value for column, value in named.items() if value is not None]
    if alias:
        having.append(tuple_(origins.c.environment, origins.c.set_name).in_(alias.sets))
    an_origin = exists().where(origins.c.digest == read_kinds.c.origins, *having)
    if having:
        conditions.append(an_origin)
    if environments is None:
        return conditions
    place = _among(environments)
    if heirs:
        merged = origins.c.beneath.contains(f",{heirs.ancestor},", autoescape=True)
        place |= _among(heirs.environments) & an_origin.where(
            or_(origins.c.environment == heirs.ancestor, merged)
        )
    return [*conditions, place]


def _among(environments: Sequence[str]) -> ColumnElement[bool]:
    # Written into the statement, since there may be more of them than a statement has parameters.
    listed: ColumnElement[str] = bindparam(
        None, list(environments), type_=Name, expanding=True, literal_execute=True
    )
    return read_kinds.c.environment.in_(listed)


def _of_time(filters: AuditFilters, before: ReadPosition | None) -> _Window:
    # Ids start at 1.
    until = (to_micros(filters.until), 0) if filters.until else None
    end = min(filter(None, (until, before)), default=None)
    return _Window(to_micros(filters.since) if filters.since else 0, end, filters.revealed)


def _within_a_page(database: Database, kinds: list[str], window: _Window, limit: int) -> Conditions:
    """Narrow the reads of these kinds to a few that hold the newest `limit`, at one look for each kind."""

    def times(among: list[str], passing: int) -> dict[str, int]:
        """Each kind's time of its newest read after passing over some, if it has so many."""
        own = select(reads.c.at).where(reads.c.kind == read_kinds.c.digest, *window.conditions)
        time = own.order_by(reads.c.at.desc()).offset(passing).limit(1).scalar_subquery()
        rows = database.rows(select(read_kinds.c.digest, time).where(read_kinds.c.digest.in_(among)))
        return {digest: at for digest, at in rows if at is not None}

    newest = times(kinds, 0)
    # A page is full by the time `limit` kinds have each given a read, or one kind has given `limit`.
    floor = sorted(newest.values())[-limit] if len(newest) >= limit else window.since
    recent = [digest for digest, at in newest.items() if at >= floor]
    floor = max([floor, *times(recent, limit - 1).values()])
    return [reads.c.kind.in_(recent), *window._replace(since=floor).conditions]


def _origins(database: Database, digests: set[str], variable: str | None) -> dict[str, Origins]:
    query = (
        select(origins).where(origins.c.digest.in_(digests)).order_by(origins.c.digest, origins.c.variable)
    )
    by_digest: defaultdict[str, dict[str, Origin]] = defaultdict(dict)
    for row in database.rows(query.where(origins.c.variable == variable) if variable else query):
        by_digest[row.digest][row.variable] = Origin(row.kind, row.environment, row.set_name)
    return {digest: Origins(by_digest[digest]) for digest in digests}


def _read(row: AnyRow, shared: Origins, variable: str | None) -> Read:
    exceptions = msgspec.convert(row.exceptions or {}, dict[str, Origin])
    return Read(
        from_micros(row.at),
        Author(row.actor_id, row.actor, row.claims, row.request_id),
        ReadAction.RESOLVE if row.action == REPORT_WITH_TFVARS else ReadAction(row.action),
        row.environment,
        row.module,
        row.version,
        row.revision,
        row.revealed,
        row.valid,
        shared,
        {name: origin for name, origin in exceptions.items() if variable in (None, name)},
        row.valid and row.action in _HOLDING_TFVARS,
    )
