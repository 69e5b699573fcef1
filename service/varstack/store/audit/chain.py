"""The audit chain: each revision's link is a keyed MAC over the last link and all that it wrote."""

import hashlib
import hmac
import json
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Table

GENESIS = "0" * 64
# `until` is covered by the revision that ends the row. Rotation and purges change the key columns.
_UNCHAINED_COLUMNS = frozenset({"until", "key_id", "wrapped_key"})
_ENCODER = json.JSONEncoder(sort_keys=True, default=lambda data: hashlib.sha256(data).hexdigest())


def born(table: Table, row: Mapping[str, Any]) -> bytes:
    """The digest of a new row. Null columns don't count, so a migration may add a nullable one."""
    content = {
        name: value for name, value in row.items() if value is not None and name not in _UNCHAINED_COLUMNS
    }
    return _digest("born", table, content)


def ended(table: Table, row: Mapping[str, Any]) -> bytes:
    """The digest of a row's being replaced or deleted."""
    return _digest("ended", table, {column.name: row[column.name] for column in table.primary_key})


def _digest(what: str, table: Table, content: Mapping[str, Any]) -> bytes:
    return hashlib.sha256(_ENCODER.encode([what, table.name, content]).encode()).digest()


class Signer:
    """MACs under the installation's own secret, which is sealed like a value and so outlives rotation."""

    def __init__(self, secret: bytes) -> None:
        self._keyed = hmac.new(secret, digestmod="sha256")

    def sign(self, purpose: str, message: bytes) -> str:
        # Not hmac.digest, which hands the interpreter to another thread each time.
        mac = self._keyed.copy()
        mac.update(purpose.encode() + b"\0" + message)
        return mac.hexdigest()

    def link(self, previous: str, revision: int, at: int, actor: str, digests: Iterable[bytes]) -> str:
        heading = json.dumps([previous, revision, at, actor]).encode()
        return self.sign("link", heading + b"".join(sorted(digests)))

    def head(self, link: str) -> str:
        return self.sign("head", link.encode())

    def token(self, secret: str) -> str:
        return self.sign("token", secret.encode())
