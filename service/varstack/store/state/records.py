"""An admin's named settings, such as issuers and secret stores, each encrypted whole."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec
from sqlalchemy import ColumnElement

from varstack.model.stamps import Stamp
from varstack.store.state.rows import alive, stamp_of, with_sealed
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.tables import records
from varstack.store.state.transaction import Transaction

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Record(Generic[T]):
    name: str
    settings: T
    stamp: Stamp


@dataclass(frozen=True, slots=True)
class Records(Generic[T]):
    """All records of one kind, whose settings are the dataclass `shape`."""

    kind: str
    shape: type[T]

    def get(self, snapshot: Snapshot, name: str) -> Record[T] | None:
        return next(iter(self._find(snapshot, records.c.name == name)), None)

    def after(self, snapshot: Snapshot, name: str = "") -> list[Record[T]]:
        """By name."""
        return self._find(snapshot, records.c.name > name)

    def save(self, transaction: Transaction, name: str, settings: T | None) -> None:
        """None deletes it."""
        transaction.end(records, records.c.kind == self.kind, records.c.name == name)
        if settings is not None:
            slot = transaction.seal(msgspec.json.encode(settings), self._place(name))
            transaction.add(records, kind=self.kind, name=name, slot=slot)

    def _find(self, snapshot: Snapshot, condition: ColumnElement[bool]) -> list[Record[T]]:
        query = with_sealed(records).where(
            records.c.kind == self.kind, condition, alive(records, snapshot.revision)
        )
        store = snapshot.store
        return [
            Record(
                row.name,
                msgspec.json.decode(store.unseal(row, self._place(row.name)), type=self.shape),
                stamp_of(row),
            )
            for row in store.database.rows(query.order_by(records.c.name))
        ]

    def _place(self, name: str) -> str:
        return f"{self.kind}/{name}"
