"""Checking the audit chain against every row that it covers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Table, select

from varstack.store.audit import chain
from varstack.store.database.connections import AnyRow, Database
from varstack.store.state import tables
from varstack.store.store import Store

REVISIONS_PER_BATCH = 500


@dataclass(frozen=True, slots=True)
class ChainCheck:
    """A verification. `tampered` is the first bad revision, and `found_at` that of the link sought."""

    revision: int
    link: str
    tampered: int | None
    found_at: int | None


def verify_chain(store: Store, looked_for: str | None = None) -> ChainCheck:
    head = store.database.rows(select(tables.head))[0]
    previous, link = 0, chain.GENESIS
    found_at = 0 if looked_for == link else None
    for row, digests in _revisions(store.database, head.revision):
        if row is None or row.link != store.signer.link(link, row.revision, row.at, row.actor, digests):
            return ChainCheck(head.revision, head.link, previous + 1, found_at)
        previous, link = row.revision, row.link
        found_at = row.revision if link == looked_for else found_at
    whole = (previous, link, store.signer.head(link)) == (head.revision, head.link, head.signature)
    return ChainCheck(head.revision, head.link, None if whole else previous + 1, found_at)


def _revisions(database: Database, last: int) -> Iterator[tuple[AnyRow | None, list[bytes]]]:
    """Each revision with its rows' digests. The revision is None for rows that claim one that isn't there."""
    number = tables.revisions.c.revision
    start = None
    while start != last:
        query = select(tables.revisions).where(*_between(number, start, last)).order_by(number)
        batch = {row.revision: row for row in database.rows(query.limit(REVISIONS_PER_BATCH))}
        end = max(batch) if len(batch) == REVISIONS_PER_BATCH else last
        digests: defaultdict[int, list[bytes]] = defaultdict(list)
        for table in tables.CHAINED:
            for revision, digest in _digests(database, table, start, end):
                digests[revision].append(digest)
        for revision in sorted(batch.keys() | digests.keys()):
            yield batch.get(revision), digests[revision]
        start = end


def _digests(database: Database, table: Table, start: int | None, end: int) -> Iterator[tuple[int, bytes]]:
    for row in database.rows(select(table).where(*_between(table.c.revision, start, end))):
        # Revision 0 has the installation's secret and nothing else.
        if not (table is tables.sealed and row.revision == 0):
            yield row.revision, chain.born(table, row._asdict())
    if "until" in table.c:
        for row in database.rows(select(table).where(*_between(table.c.until, start, end))):
            yield row.until, chain.ended(table, row._asdict())


def _between(column: ColumnElement[int], start: int | None, end: int) -> list[ColumnElement[bool]]:
    return [column <= end] if start is None else [column > start, column <= end]
