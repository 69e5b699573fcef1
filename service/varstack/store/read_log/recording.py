"""Writing the read log. It takes no revision and no head lock."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import datetime

import msgspec
from sqlalchemy import delete, exists, select

from varstack.caching import Cache
from varstack.model.audit.reads import Origins, Read, ReadAction
from varstack.store.database.batching import Batcher
from varstack.store.database.connections import Database
from varstack.store.database.direct import Parameters
from varstack.store.database.times import to_micros
from varstack.store.read_log.commits import Logged, ReadCommits
from varstack.store.read_log.read_tables import REPORT_WITH_TFVARS, origins, overrides, read_kinds, reads

KNOWN_KINDS = 10_000
ROWS_PER_EXPIRY = 2000
_HOUR = 3600 * 10**6


class ReadLog:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._saved_kinds: Cache[tuple[str, int], bool] = Cache(KNOWN_KINDS)
        self._commits = Batcher(ReadCommits(database).commit)

    def record(self, read: Read, overridden: Collection[str] = ()) -> None:
        """Commit the row, and count the variables whose stored values the request overrode."""
        at, author = to_micros(read.at), read.author
        who = {"environment": read.environment, "module": read.module, "actor": author.name}
        action = (
            REPORT_WITH_TFVARS
            if read.with_tfvars and read.action is ReadAction.RESOLVE
            else read.action.value
        )
        kind = {**who, "action": action, "origins": read.origins.digest}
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
        # A kind goes with its last read, a day later at the soonest. So it is trusted to be there for an
        # hour.
        known, generation = (digest, at // _HOUR), self.database.connections_made
        if not self._saved_kinds.get(known, generation):
            self._save_kind({"digest": digest, **kind}, read.origins)
            self._saved_kinds.put(known, True, generation=generation)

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
        self._drop_unread_kinds()

    def _drop_unread_kinds(self) -> None:
        with self.database.transaction() as connection:
            if not self.database.is_sqlite:
                # A read is committed before its kind is saved. So that either sees this, or this sees the
                # read.
                connection.exec_driver_sql(f"LOCK TABLE {read_kinds.name} IN EXCLUSIVE MODE")
            connection.execute(delete(read_kinds).where(~exists().where(reads.c.kind == read_kinds.c.digest)))
            connection.execute(delete(origins).where(origins.c.digest.not_in(select(read_kinds.c.origins))))

    def _save_kind(self, kind: Parameters, shared: Origins) -> None:
        rows = [
            {
                "digest": shared.digest,
                "variable": name,
                "kind": origin.kind,
                "environment": origin.environment,
                "set_name": origin.set,
                "beneath": f",{','.join(origin.beneath)}," if origin.beneath else None,
            }
            for name, origin in sorted(shared.by_variable.items())
        ]
        with self.database.transaction() as connection:
            added = self.database.upsert(read_kinds).on_conflict_do_nothing().returning(read_kinds.c.digest)
            if connection.execute(added, kind).all() and rows:
                connection.execute(self.database.upsert(origins).on_conflict_do_nothing(), rows)


def _json(members: Mapping[str, object] | None) -> str | None:
    return msgspec.json.encode(members).decode() if members else None
