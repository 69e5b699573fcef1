"""Filling a store with a long past, in SQL, since a million real writes would take an hour.

The rows have the shape of real ones and can be read, but they are not chained.
"""

from contextlib import closing

from sqlalchemy import text

from benchmarks.workload import MODULE
from varstack.settings import read_settings
from varstack.store.opening import open_store
from varstack.store.state.tables import FOREVER

ACTORS = 20
NAMES = 20
SECOND = 1_000_000

_NUMBERS = """WITH RECURSIVE numbers(n) AS (
    SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :count)"""
_STEPS = "FROM steps JOIN places USING (k)"
# Each revision rewrites one entry of a set named `busy`, taking all those entries in turn.
_WRITES = (
    """CREATE TEMPORARY TABLE places AS
       SELECT row_number() OVER (ORDER BY e.variable, e.environment) - 1 AS k, e.*,
              s.key_id, s.wrapped_key, s.ciphertext, t.settings
       FROM entries e JOIN sealed s ON s.revision = e.revision AND s.slot = e.slot
       JOIN sets t ON t.environment = e.environment AND t.name = e.set_name WHERE e.set_name = 'busy'""",
    "CREATE INDEX places_by_k ON places (k)",
    "CREATE INDEX places_by_name ON places (environment, variable)",
    "CREATE TEMPORARY TABLE steps (n BIGINT, r BIGINT, at BIGINT, actor TEXT, k BIGINT)",
    f"""INSERT INTO steps {_NUMBERS}
        SELECT n, head.revision + 1 + n, head.at - (:count - n) * {SECOND},
               'person-' || (n / 7 % {ACTORS}), n % :places FROM numbers, head""",
    f"UPDATE revisions SET at = at - CAST(:count AS BIGINT) * {2 * SECOND}",
    "INSERT INTO revisions SELECT r, at, actor, '' FROM steps",
    f"INSERT INTO sealed SELECT r, 0, key_id, wrapped_key, ciphertext {_STEPS}",
    """UPDATE entries SET until = (
         SELECT head.revision + 1 + k FROM head, places
         WHERE places.environment = entries.environment AND places.variable = entries.variable)
       WHERE set_name = 'busy'""",
    f"""INSERT INTO entries SELECT environment, set_name, variable, r,
        CASE WHEN n + :places < :count THEN r + :places ELSE {FOREVER} END, 0, '', false, NULL {_STEPS}""",
    """UPDATE sets SET until = (
         SELECT min(head.revision + 1 + k) FROM head, places WHERE places.environment = sets.environment)
       WHERE name = 'busy'""",
    f"""INSERT INTO sets SELECT environment, set_name, r,
        CASE WHEN n + :owners < :count THEN r + :owners ELSE {FOREVER} END, settings {_STEPS}""",
    f"""INSERT INTO audit SELECT r, 0, at, actor, actor, NULL, 'request', 'A routine change', false,
        'set.update', environment, set_name, NULL, NULL, settings, settings, true {_STEPS}""",
    f"""INSERT INTO audit_changes SELECT r, 0, variable, environment,
        CASE WHEN n < :places THEN revision ELSE r - :places END, r {_STEPS}""",
    "UPDATE head SET revision = revision + :count",
)
# Each read copies one of those that were really made, taking them in turn.
_READS = (
    "CREATE TEMPORARY TABLE made AS SELECT row_number() OVER (ORDER BY id) - 1 AS k, reads.* FROM reads",
    "CREATE INDEX made_by_k ON made (k)",
    f"""INSERT INTO reads (at, kind, actor_id, request_id, version, revision, revealed, valid) {_NUMBERS}
        SELECT (SELECT min(at) FROM made) - (:count - n) * {SECOND},
               kind, actor_id, request_id, version, revision, revealed, valid
        FROM numbers JOIN made ON k = n % (SELECT count(*) FROM made)""",
)


def add_environments(api, count, names):
    """Children of `global` up to `count` environments, which like it and `prod` get a set `busy`."""
    children = {
        f"team-{number}": {"inherits": ["global"], "uses": {MODULE: "latest"}} for number in range(count - 2)
    }
    busy = {"variables": {f"busy_{number}": {"value": number} for number in range(names)}}
    sets = {f"{owner}/busy": busy for owner in ("global", "prod", *children)}
    api.post("/changes", {"environments": children, "sets": sets}).ok()


def add_writes(settings, count, owners, names):
    with closing(open_store(read_settings(settings))) as store:
        _run(store.database, _WRITES, count=count, owners=owners, places=owners * names)


def add_reads(settings, count):
    with closing(open_store(read_settings(settings))) as store:
        _run(store.read_log.database, _READS, count=count)


def _run(database, statements, **numbers):
    with database.transaction() as connection:
        for statement in statements:
            connection.execute(text(statement), numbers)
        # Autovacuum would have done so, had the rows come over time. SQLite never does by itself.
        if not database.is_sqlite:
            connection.execute(text("ANALYZE"))
