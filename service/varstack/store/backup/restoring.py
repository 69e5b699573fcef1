"""Putting a staged backup in the place of the real databases' content."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select, update

from varstack.model.review.proposal import ProposalState
from varstack.settings import Settings
from varstack.store.backup.runs import RUN_TABLES, add_missing_runs
from varstack.store.backup.taking import SIGN_INS, batches_of, lasting_tables
from varstack.store.crypto.installation import is_installed
from varstack.store.database.connections import Database
from varstack.store.database.times import from_micros
from varstack.store.migrating import migrate
from varstack.store.opening import databases, setting_up
from varstack.store.read_log import read_tables
from varstack.store.state import tables
from varstack.store.store import Store

# No service makes revisions this fast, one after another and each synced to disk.
# At this rate the numbers stay below 2^53 for 28,000 years.
_SHORTEST_REVISION = timedelta(microseconds=100)


def unreached_revision(store: Store, now: datetime) -> int:
    """A number that no copy of this installation can have given out by now.

    It counts from the first revision, which all backups share, so it grows with the clock
    whichever backup is restored, however often.
    """
    first = store.database.first(select(tables.revisions).order_by(tables.revisions.c.revision).limit(1))
    revision, at = (first.revision, first.at) if first else (0, 0)
    return int(revision) + (now - from_micros(at)) // _SHORTEST_REVISION + 1


class RestoreTarget:
    """The databases to restore into, with the head locked. Their keys aren't needed."""

    def __init__(self, stored: Connection, read_log: Connection, reads: Database) -> None:
        self._stored = stored
        self._read_log = read_log
        self._reads = reads
        self.revision: int | None = stored.scalar(select(tables.head.c.revision).with_for_update())
        self.has_data = is_installed(stored)

    def revoked_hashes(self) -> set[str]:
        tokens = tables.tokens
        current = select(tokens.c.hash).where(tokens.c.until == tables.FOREVER)
        return set(self._stored.scalars(select(tokens.c.hash).except_(current)))

    def closed_proposals(self) -> dict[tuple[int, datetime], ProposalState]:
        """Gives their states by number and time of opening, since two installations share numbers."""
        proposals, revisions = tables.proposals.c, tables.revisions.c
        query = select(proposals.number, revisions.at, proposals.state).where(
            revisions.revision == proposals.number,
            proposals.until == tables.FOREVER,
            proposals.state.in_([state.value for state in ProposalState if state is not ProposalState.OPEN]),
        )
        return {
            (row.number, from_micros(row.at)): ProposalState(row.state) for row in self._stored.execute(query)
        }

    def replace_with(self, staged: Store) -> None:
        """The read log and the runs are only added to: what happened since the backup is still true."""
        with staged.database.snapshot() as source:
            self._replace_state(source)
        with staged.read_log.database.snapshot() as source:
            self._add_reads(source)

    def _replace_state(self, source: Connection) -> None:
        for table in SIGN_INS:
            self._stored.execute(delete(table))
        keeps_runs = self.has_data and _installation(self._stored) == _installation(source)
        for table in lasting_tables("state"):
            if keeps_runs and table in RUN_TABLES:
                continue
            # Writers may be waiting for the head's row, so that one must stay the same row.
            in_place = table is tables.head and self.revision is not None
            if not in_place:
                self._stored.execute(delete(table))
            statement = update(table) if in_place else insert(table)
            for batch in batches_of(source, table):
                self._stored.execute(statement, [row._asdict() for row in batch])
        if keeps_runs:
            add_missing_runs(self._stored, source)

    def _add_reads(self, source: Connection) -> None:
        reads = read_tables.reads
        for table in lasting_tables("reads"):
            for batch in batches_of(source, table):
                rows = [row._asdict() for row in batch]
                if table is reads:
                    times = reads.c.at.in_({row["at"] for row in rows})
                    there = set(self._read_log.execute(select(reads.c.at, reads.c.request_id).where(times)))
                    rows = [row for row in rows if (row["at"], row["request_id"]) not in there]
                    for row in rows:
                        # The database numbers them anew, which also moves PostgreSQL's sequence on.
                        del row["id"]
                if rows:
                    self._read_log.execute(self._reads.upsert(table).on_conflict_do_nothing(), rows)


def _installation(connection: Connection) -> bytes | None:
    """The ciphertext of the installation's secret, which no rotation changes."""
    sealed = tables.sealed.c
    ciphertext: bytes | None = connection.scalar(select(sealed.ciphertext).where(sealed.revision == 0))
    return ciphertext


@contextmanager
def restoring_into(settings: Settings) -> Iterator[RestoreTarget]:
    """Lock the databases for a restore, which takes effect when the block ends well.

    With SQLite the read log's file commits first. If the state's then fails, it is as it was,
    and another try adds no read twice.
    """
    with setting_up(settings), databases(settings) as (state, reads):
        with (
            state.transaction() as stored,
            reads.transaction() if reads.is_sqlite else nullcontext(stored) as read_log,
        ):
            migrate(stored, "state")
            migrate(read_log, "reads")
            yield RestoreTarget(stored, read_log, reads)
        state.erase_old_pages()
