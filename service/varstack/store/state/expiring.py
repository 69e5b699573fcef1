"""Ending the rows whose time has come. It decrypts nothing, and takes few statements."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Table, func, select, tuple_

from varstack.model.audit.events import Action, Event
from varstack.model.environments.environment import Environment
from varstack.model.sets.temporary import has_temporary_name
from varstack.model.sets.variable_set import SetPlace, VariableSet
from varstack.store.database.connections import AnyRow, in_batches
from varstack.store.database.times import from_micros, to_micros
from varstack.store.state.outputs import end_outputs
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.tables import FOREVER, audit_changes, entries, environments, parents, sets
from varstack.store.state.transaction import Transaction
from varstack.store.store import Head, Store


def end_overdue(transaction: Transaction, now: datetime) -> list[Event]:
    """End every entry and environment that is due by now, and give the events for the transaction's commit.

    The revision takes the time of the last of them. Nothing here can be refused.
    """
    connection, cutoff = transaction.connection, to_micros(now)
    due_environments, due_entries = (
        [table.c.until == FOREVER, table.c.expires_at <= cutoff] for table in (environments, entries)
    )
    doomed = connection.execute(select(environments).where(*due_environments)).all()
    holders = select(entries.c.environment, entries.c.set_name).where(*due_entries)
    set_rows = {
        (row.environment, row.name): row
        for row in _current(transaction, sets, tuple_(sets.c.environment, sets.c.name).in_(holders))
    }
    doomed_names = {row.name for row in doomed}
    last_entry = connection.scalar(select(func.max(entries.c.expires_at)).where(*due_entries))
    transaction.backdate(from_micros(max([last_entry or 0, *(row.expires_at for row in doomed)])))
    transaction.end(sets, tuple_(sets.c.environment, sets.c.name).in_(holders))
    ended_entries = transaction.end(entries, *due_entries)
    for batch in in_batches(doomed_names):
        owned = _current(transaction, sets, sets.c.environment.in_(batch))
        set_rows |= {(row.environment, row.name): row for row in owned}
        transaction.end(sets, sets.c.environment.in_(batch))
        end_outputs(transaction, batch)
        ended_entries += transaction.end(entries, entries.c.environment.in_(batch))
    return [
        *_set_events(transaction, set_rows, ended_entries, doomed_names),
        *_end_environments(transaction, {row.name: row.settings for row in doomed}),
    ]


def _current(transaction: Transaction, table: Table, condition: ColumnElement[bool]) -> Sequence[AnyRow]:
    return transaction.connection.execute(select(table).where(table.c.until == FOREVER, condition)).all()


def _set_events(
    transaction: Transaction,
    set_rows: Mapping[SetPlace, AnyRow],
    ended_entries: Sequence[AnyRow],
    doomed: Collection[str],
) -> list[Event]:
    """Give each set that stays its next version. These events go first: rows name their positions."""
    ended: defaultdict[SetPlace, list[tuple[str, int]]] = defaultdict(list)
    for environment, name, variable, revision in ended_entries:
        ended[environment, name].append((variable, revision))
    emptied = _emptied(transaction, {place for place in set_rows if has_temporary_name(place[1])})
    events = []
    for position, (place, row) in enumerate(sorted(set_rows.items())):
        environment, name = place
        stays = environment not in doomed and place not in emptied
        if stays:
            transaction.add(sets, environment=environment, name=name, settings=row.settings)
        for variable, revision in ended[place]:
            transaction.add(
                audit_changes,
                position=position,
                variable=variable,
                environment=environment,
                before=revision,
                after=None,
            )
        events.append(
            Event(
                Action.SET_UPDATE if stays else Action.SET_DELETE,
                environment,
                name,
                before=row.settings,
                after=row.settings if stays else None,
                inheritable=row.settings["inheritable"],
            )
        )
    return events


def _emptied(transaction: Transaction, places: set[SetPlace]) -> set[SetPlace]:
    holders = select(entries.c.environment, entries.c.set_name).where(entries.c.until == FOREVER).distinct()
    return places - {
        (row.environment, row.set_name)
        for batch in in_batches({environment for environment, _ in places})
        for row in transaction.connection.execute(holders.where(entries.c.environment.in_(batch)))
    }


def _end_environments(transaction: Transaction, doomed: Mapping[str, Mapping[str, Any]]) -> list[Event]:
    """A child that an older release let outlive a parent inherits from that one's parents instead."""

    def surviving(names: Sequence[str]) -> list[str]:
        lines = (surviving(doomed[name]["inherits"]) if name in doomed else [name] for name in names)
        return list(dict.fromkeys(name for line in lines for name in line))

    orphans: dict[str, AnyRow] = {}
    for batch in in_batches(doomed):
        children = select(parents.c.child).where(parents.c.until == FOREVER, parents.c.parent.in_(batch))
        rows = _current(transaction, environments, environments.c.name.in_(children))
        orphans |= {row.name: row for row in rows if row.name not in doomed}
    for batch in in_batches([*doomed, *orphans]):
        transaction.end(environments, environments.c.name.in_(batch))
        transaction.end(parents, parents.c.child.in_(batch))
    events = [Event(Action.ENVIRONMENT_DELETE, name, before=doomed[name]) for name in sorted(doomed)]
    for name, row in sorted(orphans.items()):
        settings = {**row.settings, "inherits": surviving(row.settings["inherits"])}
        transaction.add(environments, name=name, settings=settings, expires_at=row.expires_at)
        for parent in settings["inherits"]:
            transaction.add(parents, child=name, parent=parent)
        events.append(Event(Action.ENVIRONMENT_UPDATE, name, before=row.settings, after=settings))
    return events


class SnapshotAtTime(Snapshot):
    """A past revision without what had ended by a time.

    One revision ends all that is overdue, so the revision before it still has what ended first.
    """

    def __init__(self, store: Store, head: Head, revision: int, time: datetime) -> None:
        super().__init__(store, head, revision)
        self.time: datetime = time

    def environments(self, names: Collection[str]) -> Mapping[str, Environment]:
        stored = super().environments(names)
        # A parent stays for a child that outlived it, which could not be resolved otherwise.
        return {
            name: environment
            for name, environment in stored.items()
            if self._lasts(environment.settings.expires_at)
            or any(self._lasts(child.settings.expires_at) for child in self.with_descendants([name]))
        }

    def sets(self, environments: Collection[str]) -> Mapping[str, Sequence[VariableSet]]:
        return {
            owner: [self._without_ended(variable_set) for variable_set in owned]
            for owner, owned in super().sets(environments).items()
        }

    def _without_ended(self, variable_set: VariableSet) -> VariableSet:
        stored = variable_set.entries
        lasting = {name: entry for name, entry in stored.items() if self._lasts(entry.expires_at)}
        return variable_set if len(lasting) == len(stored) else replace(variable_set, entries=lasting)

    def _lasts(self, end: datetime | None) -> bool:
        return end is None or end > self.time


def past_snapshot(store: Store, head: Head, revision: int, time: datetime) -> Snapshot:
    """The state at a time, given the past revision that held then."""
    for table in (entries, environments):
        ended = select(table.c.until).where(
            table.c.until == revision + 1, table.c.expires_at <= to_micros(time)
        )
        if store.database.first(ended.limit(1)):
            return SnapshotAtTime(store, head, revision, time)
    return Snapshot(store, head, revision)
