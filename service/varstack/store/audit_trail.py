"""Reading the audit trail of writes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import ColumnElement, Table, and_, select, true

from varstack.model.entries import Entry, StoredName
from varstack.model.events import Action, AuditRecord, Author, EntryChange, Event, Filters
from varstack.store.catalogue import already_sensitive
from varstack.store.database import AnyRow, in_batches
from varstack.store.history import revision_at
from varstack.store.paging import MAX_BRANCHES, Place, newest_first
from varstack.store.rows import entry_of, stored_name_of, with_sealed
from varstack.store.snapshot import Snapshot
from varstack.store.tables import audit, audit_changes, entries
from varstack.store.times import from_micros

_TICK = timedelta(microseconds=1)


@dataclass(frozen=True, slots=True)
class Reach:
    """Whose events to give, where that isn't everyone's.

    `inherited` has ancestors whose inheritable events count, each until a revision.
    """

    environments: Sequence[str] = ()
    inherited: Mapping[str, int] = field(default_factory=dict)
    uploads: bool = False


def find_events(
    snapshot: Snapshot, filters: Filters, reach: Reach | None, before: Place | None, limit: int
) -> list[AuditRecord]:
    """Newest first. With a `variable` filter, each event has only that variable's change."""
    store = snapshot.store
    # The table whose index gives the order.
    leading = audit_changes if filters.variable else audit
    query = select(audit)
    if filters.variable:
        same = and_(
            audit_changes.c.revision == audit.c.revision, audit_changes.c.position == audit.c.position
        )
        query = query.join(audit_changes, same).where(audit_changes.c.variable == filters.variable)
    equal = {
        "actor": filters.actor,
        "action": filters.action,
        "set_name": filters.set,
        "module": filters.module,
    }
    query = query.where(*(audit.c[column] == value for column, value in equal.items() if value is not None))
    if filters.since:
        query = query.where(leading.c.revision > revision_at(store, filters.since - _TICK))
    last = (
        min(snapshot.revision, revision_at(store, filters.until - _TICK))
        if filters.until
        else snapshot.revision
    )
    before = min(before or (last + 1, 0), (last + 1, 0))
    order = (leading.c.revision, leading.c.position)
    rows = newest_first(store.database, query, _branches(leading, reach), order, before, limit)
    return _records(snapshot, rows, filters.variable)


def _branches(leading: Table, reach: Reach | None) -> list[ColumnElement[bool]]:
    if reach is None:
        return [true()]
    owner = leading.c.environment
    branches: list[ColumnElement[bool]]
    if len(reach.environments) > MAX_BRANCHES:
        branches = [owner.concat("").in_(batch) for batch in in_batches(reach.environments)]
    else:
        branches = [owner == name for name in reach.environments]
    inherited = [
        and_(owner == name, leading.c.revision < until, audit.c.inheritable)
        for name, until in reach.inherited.items()
    ]
    uploads = [audit.c.action == Action.MODULE_UPLOAD.value] if reach.uploads and leading is audit else []
    return [*branches, *inherited, *uploads]


def _records(snapshot: Snapshot, rows: list[AnyRow], variable: str | None) -> list[AuditRecord]:
    events = {(row.revision, row.position): row for row in rows}
    query = select(audit_changes).where(audit_changes.c.revision.in_({row.revision for row in rows}))
    if variable:
        query = query.where(audit_changes.c.variable == variable)
    changed = [
        (place, StoredName(row.environment, events[place].set_name, row.variable), row)
        for row in snapshot.store.database.rows(query)
        if (place := (row.revision, row.position)) in events
    ]
    versions = _entries(
        snapshot, {(name, side) for _, name, row in changed for side in (row.before, row.after) if side}
    )
    marked = already_sensitive(snapshot, {name.environment for _, name, _ in changed})
    changes: defaultdict[Place, list[EntryChange]] = defaultdict(list)
    sensitive: defaultdict[Place, set[str]] = defaultdict(set)
    for place, name, row in sorted(changed, key=lambda change: change[1]):
        changes[place].append(
            EntryChange(name.variable, versions.get((name, row.before)), versions.get((name, row.after)))
        )
        if name in marked:
            sensitive[place].add(name.variable)
    return [_record(row, tuple(changes[place]), frozenset(sensitive[place])) for place, row in events.items()]


def _entries(snapshot: Snapshot, wanted: set[tuple[StoredName, int]]) -> dict[tuple[StoredName, int], Entry]:
    store = snapshot.store
    query = with_sealed(entries).where(entries.c.revision.in_({revision for _, revision in wanted}))
    return {
        version: entry_of(store, row)
        for batch in in_batches({name.variable for name, _ in wanted})
        for row in store.database.rows(query.where(entries.c.variable.concat("").in_(batch)))
        if (version := (stored_name_of(row), row.revision)) in wanted
    }


def _record(row: AnyRow, changes: tuple[EntryChange, ...], sensitive: frozenset[str]) -> AuditRecord:
    event = Event(
        Action(row.action),
        row.environment,
        row.set_name,
        row.module,
        row.subject,
        row.before,
        row.after,
        changes,
    )
    author = Author(row.actor_id, row.actor, row.claims, row.request_id)
    return AuditRecord(
        row.revision, row.position, from_micros(row.at), author, row.message, row.forced, event, sensitive
    )
