"""PostgreSQL plans without statistics for a while after a large sync or a restore."""

import psycopg
import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine

ENVIRONMENTS, VARIABLES = 40, 50


@pytest.fixture
def database():
    return "postgresql"


@pytest.fixture
def connection(environ):
    with psycopg.connect(environ["VARSTACK_DATABASE_URL"], autocommit=True) as opened:
        for table in ("entries", "revisions", "sealed"):
            opened.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        yield opened


@pytest.fixture
def queries():
    seen = []

    def note(_connection, _cursor, statement, parameters, *_):
        if "JOIN sealed" in statement:
            seen.append((statement, parameters))

    event.listen(Engine, "before_cursor_execute", note)
    yield seen
    event.remove(Engine, "before_cursor_execute", note)


def _rows_looked_at(step):
    each_time = step["Actual Rows"] + step.get("Rows Removed by Filter", 0)
    return each_time * step["Actual Loops"] + sum(map(_rows_looked_at, step.get("Plans", ())))


def test_reading_a_large_revision_does_not_look_at_all_of_it_for_each_entry(
    connection, api, api_on, environ, queries
):
    names = [f"team-{number}" for number in range(ENVIRONMENTS)]
    api.upload("app", 'variable "v0" {}').ok()
    api.post("/changes", {"environments": {name: {"uses": {"app": "latest"}} for name in names}}).ok()
    for value in (1, 2):
        variables = {f"v{number}": {"value": value} for number in range(VARIABLES)}
        api.post("/changes", {"sets": {f"{name}/main": {"variables": variables} for name in names}}).ok()

    for path in ("/status", "/audit", "/environments/team-1/sets/main/history"):
        queries.clear()
        api_on(environ).get(path).ok()
        plans = [
            connection.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters).fetchone()[0][0]
            for statement, parameters in queries
        ]
        assert max(_rows_looked_at(each["Plan"]) for each in plans) < 20 * ENVIRONMENTS * VARIABLES, path
