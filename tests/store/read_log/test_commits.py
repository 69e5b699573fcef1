import json

from sqlalchemy import select

from varstack.store.read_log.commits import Logged, ReadCommits
from varstack.store.read_log.read_tables import overrides, reads

AT = 1_800_000_000_000_001
CLAIMS = {"person": 'a "quoted" \\ näme \0 \U0001f600'}


def logged(number, *overridden):
    read = {
        "at": AT + number,
        "kind": "kind",
        "actor_id": "id",
        "claims": json.dumps(CLAIMS) if number else None,
        "request_id": f"request-{number}",
        "version": None,
        "revision": 2**40,
        "revealed": bool(number),
        "valid": True,
        "exceptions": None,
    }
    who = {"environment": "prod", "module": "app", "actor": "it's me"}
    counted = {**who, "first_at": read["at"], "last_at": read["at"], "count": 1}
    return Logged(read, [{**counted, "variable": name} for name in overridden])


def test_a_batch_is_stored_in_order_and_its_overrides_add_up(service):
    database = service.store.read_log.database
    commits = ReadCommits(database)
    batches = [[logged(0)], [logged(1, "b", "a"), logged(2), logged(3, "a")], [logged(4, "a")]]

    for batch in batches:
        commits.commit(batch)

    assert [row._asdict() for row in database.rows(select(reads).order_by(reads.c.id))] == [
        {**logged(number).read, "id": number + 1, "claims": CLAIMS if number else None} for number in range(5)
    ]
    totals = select(overrides.c.variable, overrides.c.first_at, overrides.c.last_at, overrides.c["count"])
    assert sorted(database.rows(totals)) == [("a", AT + 1, AT + 4, 3), ("b", AT + 1, AT + 1, 1)]
