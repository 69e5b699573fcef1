"""Reading the audit trail of writes."""

from collections import defaultdict
from dataclasses import replace

from sqlalchemy import select

from varstack.model.audit.events import (
    Action,
    AuditFilters,
    AuditRecord,
    Author,
    EntryChange,
    Event,
    Oversight,
)
from varstack.model.sets.entries import Entry, StoredName
from varstack.store.audit.search import AuditPosition, Visibility, copy_rows, find_rows
from varstack.store.database.connections import AnyRow, in_batches
from varstack.store.database.times import from_micros
from varstack.store.state.catalogue import already_sensitive
from varstack.store.state.rows import entry_of, stored_name_of, with_sealed
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.tables import audit, audit_changes, entries


def find_events(
    snapshot: Snapshot,
    filters: AuditFilters,
    reach: Visibility | None,
    before: AuditPosition | None,
    limit: int,
) -> list[AuditRecord]:
    """Events, newest first. With a `variable` filter, each has only that variable's change."""
    return _records(snapshot, find_rows(snapshot, filters, reach, before, limit), filters.variable)


def latest_events(snapshot: Snapshot, reach: Visibility | None, limit: int) -> list[AuditRecord]:
    """The newest events, without their entries."""
    return [_record(row, (), frozenset()) for row in find_rows(snapshot, AuditFilters(), reach, None, limit)]


def revision_of_request(snapshot: Snapshot, request_id: str, after: int) -> int | None:
    """The revision that a request made, if it is later than `after`."""
    query = select(audit.c.revision).where(audit.c.revision > after, audit.c.request_id == request_id)
    row = snapshot.store.database.first(query.limit(1))
    return int(row.revision) if row else None


def find_copies(
    snapshot: Snapshot, filters: AuditFilters, source: str, before: AuditPosition | None, limit: int
) -> list[AuditRecord]:
    """The events that copied from `source`, newest first. Each shows only those copies."""

    def is_wanted(origin: StoredName | None) -> bool:
        return bool(
            origin
            and origin.environment == source
            and filters.set in (None, origin.set)
            and filters.variable in (None, origin.variable)
        )

    records = []
    for record in _records(snapshot, copy_rows(snapshot, filters, source, before, limit), None):
        copies = tuple(
            replace(change, before=None)
            for change in record.event.changes
            if change.after and is_wanted(change.after.copied_from)
        )
        records.append(replace(record, event=replace(record.event, before=None, after=None, changes=copies)))
    return records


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
    changes: defaultdict[AuditPosition, list[EntryChange]] = defaultdict(list)
    sensitive: defaultdict[AuditPosition, set[str]] = defaultdict(set)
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
    oversight = Oversight(row.proposal, tuple(row.approvers or ()), bool(row.emergency))
    return AuditRecord(
        row.revision,
        row.position,
        from_micros(row.at),
        author,
        row.message,
        row.forced,
        event,
        sensitive,
        oversight,
    )
