"""Proposals. Each entry that one would write has a key of its own, as a set's has."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Select, and_, func, or_, select

from varstack.model.changes.change_set import ChangeSet
from varstack.model.review.encoding import decode_changes, encode_entry, encode_outline, written_entries
from varstack.model.review.proposal import Proposal, ProposalState
from varstack.model.sets.entries import StoredName
from varstack.store.state.records import AtRevision
from varstack.store.state.rows import alive, entry_place
from varstack.store.state.tables import FOREVER, proposal_parts, proposals, sealed
from varstack.store.state.transaction import Transaction
from varstack.store.store import Store

_BATCH = 200


class ProposedChanges(NamedTuple):
    """A proposal's change. `changes` lacks the entries that were `purged`."""

    changes: ChangeSet
    purged: list[StoredName]


def find_proposal(snapshot: AtRevision, number: int) -> Proposal | None:
    return next(iter(_find(snapshot, proposals.c.number == number)), None)


def proposals_before(
    snapshot: AtRevision, number: int = FOREVER, only_open: bool = False
) -> Iterator[Proposal]:
    """Proposals, newest first."""
    wanted = [proposals.c.state == ProposalState.OPEN.value] if only_open else []
    while batch := _find(snapshot, proposals.c.number < number, *wanted):
        yield from batch
        if len(batch) < _BATCH:
            return
        number = batch[-1].number


def first_decided_at(store: Store, number: int) -> int:
    """The revision that recorded a proposal's first approval or other decision. It must have one."""
    rows = select(func.min(proposals.c.revision)).where(
        proposals.c.number == number, proposals.c.revision > number
    )
    return int(store.database.rows(rows)[0][0])


def proposed_changes(store: Store, number: int) -> ProposedChanges:
    parts = proposal_parts
    query = (
        select(parts.c.entry, sealed.c.key_id, sealed.c.wrapped_key, sealed.c.ciphertext)
        .join(sealed, and_(sealed.c.revision == parts.c.revision, sealed.c.slot == parts.c.slot))
        .where(parts.c.revision == number)
        .order_by(parts.c.slot)
    )
    outline, *rows = store.database.rows(query)
    named = {StoredName(*row.entry.split("/")[1:]): row for row in rows}
    entries = {
        name: store.unseal(row, _place(number, row.entry)) for name, row in named.items() if row.wrapped_key
    }
    changes = decode_changes(store.unseal(outline, _place(number)), entries)
    return ProposedChanges(changes, [name for name in named if name not in entries])


def save_proposal(transaction: Transaction, proposal: Proposal) -> None:
    transaction.end(proposals, proposals.c.number == proposal.number)
    record = msgspec.to_builtins(proposal, order="deterministic")
    transaction.add(proposals, number=proposal.number, state=proposal.state.value, record=record)


def save_proposed_changes(transaction: Transaction, changes: ChangeSet) -> None:
    """Save a proposal's change, in the transaction that opens it."""
    number = transaction.stamp.revision
    slot = transaction.seal(encode_outline(changes), _place(number))
    transaction.add(proposal_parts, slot=slot, entry=None, copied_from=None)
    for name, entry in written_entries(changes).items():
        transaction.add(
            proposal_parts,
            slot=transaction.seal(encode_entry(entry), _place(number, entry_place(name))),
            entry=entry_place(name),
            copied_from=entry_place(entry.copy_of) if entry.copy_of else None,
        )


def names_proposed_for(store: Store, environment: str, set_name: str) -> set[str]:
    prefix, entry = entry_place(StoredName(environment, set_name, "")), proposal_parts.c.entry
    rows = store.database.rows(select(entry).where(entry.startswith(prefix, autoescape=True)).distinct())
    # SQLite's LIKE takes no heed of case.
    return {row.entry.removeprefix(prefix) for row in rows if row.entry.startswith(prefix)}


def slots_holding(name: StoredName, opened_by: int) -> Select[int, int]:
    """Where the proposals up to that revision keep a value for the name, or a copy of one of its values."""
    parts, place = proposal_parts, entry_place(name)
    return select(parts.c.revision, parts.c.slot).where(
        or_(parts.c.entry == place, parts.c.copied_from == place), parts.c.revision <= opened_by
    )


def _place(number: int, part: str = "outline") -> str:
    return f"proposal/{number}/{part}"


def _find(snapshot: AtRevision, *conditions: ColumnElement[bool]) -> list[Proposal]:
    query = select(proposals.c.record).where(alive(proposals, snapshot.revision), *conditions)
    rows = snapshot.store.database.rows(query.order_by(proposals.c.number.desc()).limit(_BATCH))
    return [msgspec.convert(row.record, Proposal) for row in rows]
