"""Writing the read log. It takes no revision and no head lock."""

from collections.abc import Collection
from datetime import datetime

import msgspec
from sqlalchemy import Connection, delete, insert, select

from varstack.caching import Cache
from varstack.model.reads import Origins, Read
from varstack.store.database import Database
from varstack.store.read_tables import origins, overrides, reads
from varstack.store.times import to_micros

KNOWN_ORIGINS = 10_000
ROWS_PER_EXPIRY = 2000
_INSERT = insert(reads)


class ReadLog:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._saved_origins: Cache[str, bool] = Cache(KNOWN_ORIGINS)
        counted = database.upsert(overrides)
        self._count_override = counted.on_conflict_do_update(
            index_elements=list(overrides.primary_key),
            set_={"last_at": counted.excluded.last_at, "count": overrides.c["count"] + 1},
        )

    def record(self, read: Read, overridden: Collection[str] = ()) -> None:
        """Commit the row, and count the variables whose stored values the request overrode."""
        at = to_micros(read.at)
        row = {
            "at": at,
            "actor": read.author.name,
            "actor_id": read.author.id,
            "claims": read.author.claims,
            "request_id": read.author.request_id,
            "action": read.action.value,
            "environment": read.environment,
            "module": read.module,
            "version": read.version,
            "revision": read.revision,
            "revealed": read.revealed,
            "valid": read.valid,
            "origins": read.origins.digest,
            "exceptions": msgspec.to_builtins(read.exceptions) or None,
        }
        with self.database.transaction() as connection:
            generation = self.database.connections_made
            saved = self._saved_origins.get(read.origins.digest, generation)
            if not saved:
                self._save_origins(connection, read.origins)
            connection.execute(_INSERT, row)
            if overridden:
                who = {"environment": read.environment, "module": read.module, "actor": read.author.name}
                first = {"first_at": at, "last_at": at, "count": 1}
                connection.execute(
                    self._count_override, [{**who, **first, "variable": name} for name in sorted(overridden)]
                )
        if not saved:
            self._saved_origins.put(read.origins.digest, True, generation=generation)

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

    def _save_origins(self, connection: Connection, shared: Origins) -> None:
        rows = [
            {
                "digest": shared.digest,
                "variable": name,
                "kind": origin.kind,
                "environment": origin.environment,
                "set_name": origin.set,
            }
            for name, origin in shared.by_variable.items()
        ]
        if rows:
            connection.execute(self.database.upsert(origins).on_conflict_do_nothing(), rows)
