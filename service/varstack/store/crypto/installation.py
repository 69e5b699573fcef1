"""What makes a database one installation: its sealed secret, and the head of its chain."""

import os
from dataclasses import asdict

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap
from sqlalchemy import Connection, insert, inspect, select

from varstack.settings import SetupError
from varstack.store.audit.chain import GENESIS, Signer
from varstack.store.crypto.keyring import KEY_BYTES, Keyring, Sealed
from varstack.store.state.tables import head, revisions, sealed

_SECRET_PLACE = "installation"


def is_installed(connection: Connection) -> bool:
    """Whether the database holds anything, even if not all that it should."""
    return inspect(connection).has_table(head.name) and any(
        connection.execute(select(table.c.revision).limit(1)).first() for table in (head, sealed, revisions)
    )


def install(connection: Connection, keyring: Keyring) -> None:
    """Make the installation's secret and the head of an empty chain."""
    secret = os.urandom(KEY_BYTES)
    kept = keyring.seal(keyring.newest_id, secret, _SECRET_PLACE)
    connection.execute(insert(sealed), {"revision": 0, "slot": 0, **asdict(kept)})
    empty = {"id": 1, "revision": 0, "at": 0, "link": GENESIS, "signature": Signer(secret).head(GENESIS)}
    connection.execute(insert(head), {**empty, "last_purge_revision": 0, "key_id": kept.key_id})


def keys_in_use(connection: Connection) -> list[str]:
    """The ids of the keys that wrap something, and of the one that writes use."""
    wrapping = select(sealed.c.key_id).where(sealed.c.key_id.is_not(None)).distinct()
    return sorted({*connection.scalars(wrapping), *connection.scalars(select(head.c.key_id))})


def unlock(connection: Connection, keyring: Keyring) -> Signer:
    """Unseal the installation's secret. Raises MissingKeyError unless the keyring has every key in use."""
    for key_id in keys_in_use(connection):
        keyring.require(key_id)
    row = connection.execute(select(sealed).where(sealed.c.revision == 0)).first()
    if not (row and row.wrapped_key and connection.execute(select(head)).first()):
        raise _damaged()
    try:
        return Signer(keyring.unseal(Sealed(row.key_id, row.wrapped_key, row.ciphertext), _SECRET_PLACE))
    except (InvalidUnwrap, InvalidTag):
        raise _damaged() from None


def _damaged() -> SetupError:
    return SetupError("The data is damaged: its head or its own secret is unreadable. Restore a backup.")
