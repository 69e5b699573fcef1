"""Writing the read log. It takes no revision and no head lock."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import datetime

import msgspec
from sqlalchemy import delete, select

from varstack.caching import Cache
from varstack.model.audit.reads import Origins, Read
from varstack.store.database.combining import Combiner
from varstack.store.database.connections import Database
from varstack.store.database.direct import Parameters
from varstack.store.database.times import to_micros
from varstack.store.read_log.commits import Logged, ReadCommits
from varstack.store.read_log.read_tables import origins, overrides, read_kinds, reads

KNOWN_KINDS = 10_000
ROWS_PER_EXPIRY = 2000


class ReadLog:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._saved_kinds: Cache[str, bool] = Cache(KNOWN_KINDS)
        self._commits = Combiner(ReadCommits(database).commit)

    def record(self, read: Read, overridden: Collection[str] = ()) -> None:
        """Commit the row, and count the variables whose stored values the request overrode."""
        at, author = to_micros(read.at), read.author
        who = {"environment": read.environment, "module": read.module, "actor": author.name}
        kind = {**who, "action": read.action.value, "origins": read.origins.digest}
        digest = hashlib.sha256(msgspec.json.encode(kind)).hexdigest()[:32]
        row = {
            "at": at,
            "kind": digest,
            "actor_id": author.id,
            "claims": _json(author.claims),
            "request_id": author.request_id,
            "version": read.version,
            "revision": read.revision,
            "revealed": read.revealed,
            "valid": read.valid,
            "exceptions": _json(read.exceptions),
        }
        counts: list[Parameters] = [
            {**who, "variable": name, "first_at": at, "last_at": at, "count": 1} for name in overridden
        ]
        self._commits.submit(Logged(row, counts))
        generation = self.database.connections_made
        if not self._saved_kinds.get(digest, generation):
            self._save_kind({"digest": digest, **kind}, read.origins)
            self._saved_kinds.put(digest, True, generation=generation)

    def expire(self, before: datetime) -> None:
        """Delete older rows, a few at a time, so that fetches go on."""
        cutoff = to_micros(before)
        oldest = select(reads.c.id).where(reads.c.at < cutoff).limit(ROWS_PER_EXPIRY)
        deleted = ROWS_PER_EXPIRY
        while deleted == ROWS_PER_EXPIRY:
            with self.database.transaction() as connection:
                deleted = connection.execute(delete(reads).where(reads.c.id.in_(oldest))).rowcount
        with self.database.transaction() as connection:
            connection.execute(delete(overrides).where(overrides.c.last_at < cutoff))

    def _save_kind(self, kind: Parameters, shared: Origins) -> None:
        rows = [
            {
                "digest": shared.digest,
                "variable": name,
                "kind": origin.kind,
                "environment": origin.environment,
                "set_name": origin.set,
            }
            for name, origin in sorted(shared.by_variable.items())
        ]
        with self.database.transaction() as connection:
            added = self.database.upsert(read_kinds).on_conflict_do_nothing().returning(read_kinds.c.digest)
            if connection.execute(added, kind).all() and rows:
                connection.execute(self.database.upsert(origins).on_conflict_do_nothing(), rows)


def _json(members: Mapping[str, object] | None) -> str | None:
    return msgspec.json.encode(members).decode() if members else None
