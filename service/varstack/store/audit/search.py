"""Finding a page of audit rows in a time that doesn't grow with the trail."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Table, and_, func, literal, select, tuple_

from varstack.model.audit.events import Action, AuditFilters
from varstack.model.names import EVERYTHING, matches
from varstack.store.database.connections import AnyRow, Database, in_batches
from varstack.store.state.history import revision_at
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.tables import audit, audit_changes, entries

# A row's revision and position.
AuditPosition = tuple[int, int]
# Past this many environments, so much matches that one scan from the newest row fills a page sooner.
MOST_BRANCHES = 24
# A value with fewer rows than this is rare.
RARE = 1000
_SIFTED_AT_ONCE = 1000
_TICK = timedelta(microseconds=1)
_SAME_EVENT = and_(audit_changes.c.revision == audit.c.revision, audit_changes.c.position == audit.c.position)


@dataclass(frozen=True, slots=True)
class Visibility:
    """Whose events to give, where that isn't everyone's.

    `inherited` has ancestors whose inheritable events count, each until a revision.
    """

    environments: Sequence[str] = ()
    inherited: Mapping[str, int] = field(default_factory=dict)
    uploads: bool = False


class _Term(NamedTuple):
    """That an indexed column has a value."""

    column: Column[Any]
    value: str


class _QueryBranch(NamedTuple):
    """Rows that no other branch has."""

    terms: Sequence[_Term] = ()
    conditions: Sequence[ColumnElement[bool]] = ()


def find_rows(
    snapshot: Snapshot,
    filters: AuditFilters,
    reach: Visibility | None,
    before: AuditPosition | None,
    limit: int,
) -> list[AnyRow]:
    """Audit rows, newest first. No index has a module's globs and pins, so rows are sifted for it."""
    module = filters.module
    if module is None:
        return _rows(snapshot, filters, reach, before, limit)
    matches: list[AnyRow] = []
    while len(matches) < limit:
        rows = _rows(snapshot, filters, reach, before, max(limit, _SIFTED_AT_ONCE))
        matches += [row for row in rows if bears_on(row, module)]
        if len(rows) < max(limit, _SIFTED_AT_ONCE):
            break
        before = rows[-1].revision, rows[-1].position
    return matches[:limit]


def bears_on(row: AnyRow, module: str) -> bool:
    """Whether it uploads the module, changes a set that applies to it, or changes its pin."""
    sides = [side for side in (row.before, row.after) if side]
    if row.set_name:
        return not sides or any(matches(side["modules"] or EVERYTHING, module) for side in sides)
    if row.environment:
        return len({(side or {}).get("uses", {}).get(module) for side in (row.before, row.after)}) > 1
    return bool(row.module == module)


def copy_rows(
    snapshot: Snapshot, filters: AuditFilters, source: str, before: AuditPosition | None, limit: int
) -> list[AnyRow]:
    """The events of other environments that copied a value of this one. Set and variable are the source's."""
    # "0" follows "/", so the range holds all that starts with the prefix.
    prefix = "/".join(filter(None, ["entry", source, filters.set]))
    copies = select(entries.c.revision, entries.c.environment, entries.c.set_name).where(
        entries.c.copied_from > f"{prefix}/",
        entries.c.copied_from < f"{prefix}0",
        entries.c.environment != source,
    )
    if filters.variable:
        copies = copies.where(
            func.substr(entries.c.copied_from, _tail(filters.variable)) == f"/{filters.variable}"
        )
    given = {audit.c.actor: filters.actor, audit.c.action: filters.action}
    query = select(audit).where(
        tuple_(audit.c.revision, audit.c.environment, audit.c.set_name).in_(copies),
        *(_unindexed(column) == value for column, value in given.items() if value is not None),
        *_window(snapshot, audit, filters, before),
    )
    query = query.order_by((audit.c.revision + 0).desc(), audit.c.position.desc())
    rows = snapshot.store.database.rows(query if filters.module else query.limit(limit))
    return [row for row in rows if not filters.module or bears_on(row, filters.module)][:limit]


def _tail(variable: str) -> ColumnElement[int]:
    return func.length(entries.c.copied_from) - len(variable)


def _rows(
    snapshot: Snapshot,
    filters: AuditFilters,
    reach: Visibility | None,
    before: AuditPosition | None,
    limit: int,
) -> list[AnyRow]:
    """Each branch is asked on its own, to walk its own index: under an OR, all matches would be sorted."""
    database = snapshot.store.database
    # The table whose index gives the order.
    leading = audit_changes if filters.variable else audit
    query = select(audit).join(audit_changes, _SAME_EVENT) if filters.variable else select(audit)
    query = query.where(*_window(snapshot, leading, filters, before))
    query = query.order_by(leading.c.revision.desc(), leading.c.position.desc()).limit(limit)
    given = {
        audit.c.actor: filters.actor,
        audit.c.action: filters.action,
        audit.c.set_name: filters.set,
        audit_changes.c.variable: filters.variable,
    }
    terms = [_Term(column, value) for column, value in given.items() if value is not None]
    pages = (
        database.rows(query.where(*_steered(database, [*terms, *branch.terms]), *branch.conditions))
        for branch in _branches(leading, reach)
    )
    return list(
        islice(heapq.merge(*pages, key=lambda row: (row.revision, row.position), reverse=True), limit)
    )


def _window(
    snapshot: Snapshot, leading: Table, filters: AuditFilters, before: AuditPosition | None
) -> Iterator[ColumnElement[bool]]:
    store, last = snapshot.store, snapshot.revision
    if filters.since:
        yield leading.c.revision > revision_at(store, filters.since - _TICK)
    if filters.until:
        last = min(last, revision_at(store, filters.until - _TICK))
    end = min(before, (last + 1, 0)) if before else (last + 1, 0)
    yield tuple_(leading.c.revision, leading.c.position) < tuple_(*map(literal, end))


def _branches(leading: Table, reach: Visibility | None) -> Iterator[_QueryBranch]:
    if reach is None:
        yield _QueryBranch()
        return
    owner = leading.c.environment
    if len(reach.environments) > MOST_BRANCHES:
        yield from (
            _QueryBranch(conditions=[_unindexed(owner).in_(batch)])
            for batch in in_batches(reach.environments)
        )
    else:
        yield from (_QueryBranch([_Term(owner, name)]) for name in reach.environments)
    for name, until in reach.inherited.items():
        yield _QueryBranch([_Term(owner, name)], [leading.c.revision < until, audit.c.inheritable])
    if reach.uploads and leading is audit:
        yield _QueryBranch([_Term(audit.c.action, Action.MODULE_UPLOAD.value)])


def _steered(database: Database, terms: list[_Term]) -> list[ColumnElement[bool]]:
    """If one of several values is rare, leave only its index usable. SQLite can't tell which that is."""
    # The index of a change's environment starts with its variable, so that column can't lead alone.
    leaders = [term for term in terms if term.column is not audit_changes.c.environment]
    rare = next((term for term in leaders if _is_rare(database, term)), None) if len(leaders) > 1 else None
    return [
        (term.column if rare is None or term is rare else _unindexed(term.column)) == term.value
        for term in terms
    ]


def _is_rare(database: Database, term: _Term) -> bool:
    # As an ordered range, since for a common value PostgreSQL would otherwise scan the table.
    column, value = term
    some = select(column).where(column >= value, column <= value).order_by(column).limit(RARE).subquery()
    return bool(database.rows(select(func.count()).select_from(some))[0][0] < RARE)


def _unindexed(column: Column[Any]) -> ColumnElement[str]:
    return column.concat("")
