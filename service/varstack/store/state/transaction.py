"""One write: the head lock, the next revision, its rows, its audit and its link in the chain."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, update

from varstack.model.audit.events import UNREVIEWED, Author, Event, Oversight
from varstack.model.stamps import Stamp
from varstack.scheduler import blocking, mark_committed
from varstack.store.audit import chain
from varstack.store.database.connections import LOCK_WAIT_SECONDS, AnyRow, UnavailableError
from varstack.store.database.times import from_micros, to_micros
from varstack.store.state import tables
from varstack.store.state.journal import HEAD_ROW
from varstack.store.store import Head, Store

CLOCK_SKEW = timedelta(seconds=5)
_MOST_WAITING = 200
# Only so many of a process's writers wait with a connection, so that fetches get theirs.
_CONNECTED = threading.Semaphore(4)


class Transaction:
    """Holds the head lock. Rows go in through `add` and `end`, so that the chain covers them all."""

    def __init__(self, store: Store, connection: Connection, head: AnyRow, author: Author, skip: int) -> None:
        self.store = store
        self.connection = connection
        self.head = Head(head.revision, head.last_purge_revision, head.next_expiry)
        self.key_id: str = head.key_id
        self.purges = False
        now, after_head = datetime.now(UTC), from_micros(head.at + 1)
        # Replicas' clocks differ a little, and times keep their order through that. A head that is further
        # ahead was dated by a wrong clock, and following it would misdate every revision until its time came.
        self._earliest = after_head if after_head < now + CLOCK_SKEW else now
        self.stamp = Stamp(head.revision + 1 + skip, author.name, max(now, self._earliest))
        self._author = author
        self._has_expiries = head.next_expiry is not None
        self._previous_link: str = head.link
        self._new_rows: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)
        self._digests: list[bytes] = []

    def add(self, table: Table, **columns: Any) -> None:
        row = {**columns, "revision": self.stamp.revision}
        self._digests.append(chain.born(table, row))
        self._new_rows[table].append({**row, "until": tables.FOREVER} if "until" in table.c else row)

    def end(self, table: Table, *conditions: ColumnElement[bool]) -> list[AnyRow]:
        """End the current rows that match, and give their keys. Rows added in this transaction stay."""
        statement = (
            update(table)
            .where(table.c.until == tables.FOREVER, *conditions)
            .values(until=self.stamp.revision)
        )
        keys = list(self.connection.execute(statement.returning(*table.primary_key)))
        self._digests += [chain.ended(table, key._asdict()) for key in keys]
        return keys

    def backdate(self, time: datetime) -> None:
        """Date the revision at the time when it was due, as far as the order of times allows."""
        self.stamp = replace(self.stamp, at=max(time, self._earliest))

    def expiry(self, time: datetime | None) -> int | None:
        """The column for a row that ends then."""
        self._has_expiries |= time is not None
        return to_micros(time) if time else None

    def seal(self, plain: bytes, place: str) -> int:
        """Encrypt and keep it, and give its slot."""
        sealed = self.store.keyring.seal(self.key_id, plain, place)
        slot = len(self._new_rows[tables.sealed])
        self.add(
            tables.sealed,
            slot=slot,
            key_id=sealed.key_id,
            wrapped_key=sealed.wrapped_key,
            ciphertext=sealed.ciphertext,
        )
        return slot

    def commit(
        self,
        events: Sequence[Event],
        message: str | None = None,
        forced: bool = False,
        oversight: Oversight = UNREVIEWED,
    ) -> None:
        """Audit the events and move the head. It takes effect when the block that holds the lock ends."""
        for event in events:
            self.audit(event, self._author, message, forced, oversight)
        for table, rows in self._new_rows.items():
            self.connection.execute(insert(table), rows)
        revision, at, actor = self.stamp.revision, to_micros(self.stamp.at), self.stamp.actor
        link = self.store.signer.link(self._previous_link, revision, at, actor, self._digests)
        self.connection.execute(
            insert(tables.revisions), {"revision": revision, "at": at, "actor": actor, "link": link}
        )
        head = {
            "revision": revision,
            "at": at,
            "link": link,
            "signature": self.store.signer.head(link),
            "last_purge_revision": revision if self.purges else self.head.last_purge,
            "key_id": self.key_id,
            "next_expiry": self._next_expiry() if self._has_expiries else None,
        }
        self.connection.execute(update(tables.head), head)

    def correct_next_expiry(self) -> None:
        """Make the head's time of the next expiry agree with the rows. It takes no revision."""
        self.connection.execute(update(tables.head), {"next_expiry": self._next_expiry()})

    def _next_expiry(self) -> int | None:
        firsts = (
            select(func.min(table.c.expires_at)).where(table.c.until == tables.FOREVER)
            for table in (tables.entries, tables.environments)
        )
        return min(filter(None, map(self.connection.scalar, firsts)), default=None)

    def audit(
        self, event: Event, author: Author, message: str | None, forced: bool, oversight: Oversight
    ) -> None:
        position = len(self._new_rows[tables.audit])
        self.add(
            tables.audit,
            position=position,
            at=to_micros(self.stamp.at),
            actor=author.name,
            actor_id=author.id,
            claims=author.claims,
            request_id=author.request_id,
            message=message,
            forced=forced,
            action=event.action.value,
            environment=event.environment,
            set_name=event.set,
            module=event.module,
            subject=event.subject,
            before=msgspec.to_builtins(event.before),
            after=msgspec.to_builtins(event.after),
            inheritable=event.inheritable,
            proposal=oversight.proposal,
            approvers=list(oversight.approvers) or None,
            emergency=oversight.emergency or None,
        )
        for change in event.changes:
            self.add(
                tables.audit_changes,
                position=position,
                variable=change.variable,
                environment=event.environment,
                before=change.before.stamp.revision if change.before else None,
                after=change.after.stamp.revision if change.after else None,
            )


@contextmanager
def _writing() -> Iterator[None]:
    """Others wait for the lock, so a request that has it waits for no turn. Nor does it hold one."""
    with blocking(_writing, _MOST_WAITING):
        mark_committed()
        if not _CONNECTED.acquire(timeout=LOCK_WAIT_SECONDS):
            raise UnavailableError("Other writes have held the head lock for too long.")
        try:
            yield
        finally:
            _CONNECTED.release()


@contextmanager
def locked(store: Store, author: Author, skip: int = 0) -> Iterator[Transaction]:
    """Take the head lock. `skip` leaves that many revision numbers unused for good."""
    with _writing(), store.database.locking(HEAD_ROW) as (connection, head):
        # Signing a new head over a false one would make a cut chain pass for whole.
        store.check_head(head)
        transaction = Transaction(store, connection, head, author, skip)
        yield transaction
    if transaction.purges:
        store.database.erase_old_pages()
