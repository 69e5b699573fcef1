"""An admin's named settings, such as issuers and secret stores, each encrypted whole."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import msgspec
from sqlalchemy import BigInteger, bindparam

from varstack.model.access.issuers import Issuer
from varstack.model.rules.book import RULES_KIND, RuleFiles
from varstack.model.secrets.stores import SECRET_STORE_KIND, SecretStore
from varstack.model.stamps import Stamp
from varstack.providers.secrets.kinds import flat_form, store_of
from varstack.store.access.sessions import end_sessions
from varstack.store.state.rows import AnySelect, alive, stamp_of, with_sealed
from varstack.store.state.tables import records
from varstack.store.state.transaction import Transaction
from varstack.store.store import Store

T = TypeVar("T")
_OF_KIND = with_sealed(records).where(
    records.c.kind == bindparam("kind"), alive(records, bindparam("revision", type_=BigInteger))
)
_NAMED = _OF_KIND.where(records.c.name == bindparam("name"))
_AFTER = _OF_KIND.where(records.c.name > bindparam("name")).order_by(records.c.name)


class AtRevision(Protocol):
    """A store and a revision, such as a `Snapshot`."""

    store: Store
    revision: int


@dataclass(frozen=True, slots=True)
class StoredRecord(Generic[T]):
    name: str
    settings: T
    stamp: Stamp


@dataclass(frozen=True, slots=True)
class Records(Generic[T]):
    """All records of one kind, and how their settings are written as bytes."""

    kind: str
    decode: Callable[[bytes], T]
    encode: Callable[[T], bytes] = msgspec.json.encode

    def get(self, snapshot: AtRevision, name: str) -> StoredRecord[T] | None:
        return next(iter(self._find(snapshot, _NAMED, name)), None)

    def after(self, snapshot: AtRevision, name: str = "") -> list[StoredRecord[T]]:
        """The records after this name, by name."""
        return self._find(snapshot, _AFTER, name)

    def _find(self, snapshot: AtRevision, query: AnySelect, name: str) -> list[StoredRecord[T]]:
        asked = {"kind": self.kind, "name": name, "revision": snapshot.revision}
        store = snapshot.store
        return [
            StoredRecord(
                row.name,
                self.decode(store.unseal(row, record_place(self.kind, row.name))),
                stamp_of(row),
            )
            for row in store.database.rows(query, asked)
        ]


SECRET_STORES: Records[SecretStore] = Records(
    SECRET_STORE_KIND,
    lambda content: store_of(msgspec.json.decode(content)),
    lambda store: msgspec.json.encode(flat_form(store)),
)
RULE_FILES = Records(RULES_KIND, msgspec.json.Decoder(RuleFiles).decode)
ISSUERS = Records("issuer", msgspec.json.Decoder(Issuer).decode)


def save_record(transaction: Transaction, kind: str, name: str, content: bytes | None) -> None:
    """Save a record, or with None delete it. The sign-ins that it granted end either way."""
    place = record_place(kind, name)
    transaction.end(records, records.c.kind == kind, records.c.name == name)
    if content is not None:
        transaction.add(records, kind=kind, name=name, slot=transaction.seal(content, place))
    end_sessions(transaction, place)


def record_place(kind: str, name: str) -> str:
    """What its ciphertext is bound to, and what the sign-ins that it grants are kept under."""
    return f"{kind}/{name}"
