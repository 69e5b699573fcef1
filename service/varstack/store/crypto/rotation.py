"""Rewrapping data keys under the key that writes use."""

import time
from dataclasses import dataclass

from sqlalchemy import bindparam, func, select, update

from varstack.store.crypto.installation import keys_in_use
from varstack.store.state.tables import head, sealed
from varstack.store.store import Store

KEYS_PER_BATCH = 200
# SQLite's lock has no queue. A waiting writer polls it, and would seldom find it free without a pause.
PAUSE_SECONDS = 0.03
_REWRAP = update(sealed).where(sealed.c.revision == bindparam("born"), sealed.c.slot == bindparam("at_slot"))


@dataclass(frozen=True, slots=True)
class KeyUse:
    """A key, and as `wraps` how many values and module versions need it."""

    id: str
    wraps: int
    used_by_writes: bool

    @property
    def needed(self) -> bool:
        return self.used_by_writes or self.wraps > 0


def key_uses(store: Store) -> list[KeyUse]:
    """The use of each of the operator's keys, in their order."""
    counting = select(sealed.c.key_id, func.count().label("wraps")).group_by(sealed.c.key_id)
    with store.database.snapshot() as connection:
        current = connection.scalar(select(head.c.key_id))
        wraps = {row.key_id: row.wraps for row in connection.execute(counting)}
    return [KeyUse(key_id, wraps.get(key_id, 0), key_id == current) for key_id in store.keyring.ids]


def rewrap_all(store: Store) -> int:
    """Rewrap all data keys, and give how many. Each batch is a transaction, so it can be stopped."""
    with store.database.snapshot() as connection:
        in_use = keys_in_use(connection)
    total = 0
    for key_id in in_use:
        while rewrapped := rewrap_batch(store, key_id):
            total += rewrapped
            time.sleep(PAUSE_SECONDS)
    store.database.erase_old_pages()
    return total


def rewrap_batch(store: Store, old_id: str) -> int:
    """Rewrap some keys under the head lock, so that none which a purge just destroyed is written back."""
    query = select(sealed.c.revision, sealed.c.slot, sealed.c.wrapped_key).where(sealed.c.key_id == old_id)
    with store.database.transaction() as connection:
        new_id = connection.execute(select(head.c.key_id).with_for_update()).scalar_one()
        if new_id == old_id:
            return 0
        rows = [
            {
                "born": row.revision,
                "at_slot": row.slot,
                "key_id": new_id,
                "wrapped_key": store.keyring.rewrap(old_id, row.wrapped_key, new_id),
            }
            for row in connection.execute(query.limit(KEYS_PER_BATCH))
        ]
        if rows:
            connection.execute(_REWRAP, rows)
    return len(rows)
