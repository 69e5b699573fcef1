"""Someone with the database, but not the keys, changes rows."""

import pytest
from sqlalchemy import text

from varstack.store.audit import verification

# Revisions 4, 5 and 6 each change prod's size.
TAMPERING = {
    "an edited author": (["UPDATE audit SET actor = 'other' WHERE revision = 5"], 5),
    "an edited time": (["UPDATE revisions SET at = at + 1 WHERE revision = 5"], 5),
    "an added message": (["UPDATE audit SET message = 'approved' WHERE revision = 4"], 4),
    "a removed audit row": (["DELETE FROM audit WHERE revision = 5"], 5),
    "a removed change": (["DELETE FROM audit_changes WHERE revision = 5"], 5),
    "a removed revision": (
        ["DELETE FROM audit WHERE revision = 5", "DELETE FROM revisions WHERE revision = 5"],
        5,
    ),
    "reordered rows": (
        [
            "UPDATE audit SET revision = revision + 100 WHERE revision IN (4, 5)",
            "UPDATE audit SET revision = 109 - revision WHERE revision > 100",
        ],
        4,
    ),
    "a replaced value": (
        ["UPDATE sealed SET ciphertext = wrapped_key WHERE revision = 6"],
        6,
    ),
    "a revived entry": (["UPDATE entries SET until = 99 WHERE revision = 4"], 5),
    "widened grants": (["UPDATE tokens SET expires_at = 9000000000000000"], 1),
    "a row before all history": (["INSERT INTO sensitive_names VALUES ('a', 'b', 'c', 0)"], 1),
    "a cut tail": (["DELETE FROM revisions WHERE revision = 6"], 6),
    "a head moved back": (
        ["UPDATE head SET revision = 5, link = (SELECT link FROM revisions WHERE revision = 5)"],
        6,
    ),
}


@pytest.fixture
def tamper(team, service, monkeypatch):
    monkeypatch.setattr(verification, "REVISIONS_PER_BATCH", 2)
    for size in (4, 5, 6):
        assert team.patch_set("prod/main", {"size": {"value": size}})["revision"] == size

    def run(*statements, **parameters):
        with service.store.database.transaction() as connection:
            for statement in statements:
                connection.execute(text(statement), parameters)

    return run


@pytest.mark.parametrize(("statements", "first"), TAMPERING.values(), ids=TAMPERING)
def test_tampering_is_found_at_its_revision(team, tamper, statements, first):
    assert team.get("/audit/verify")["ok"]

    tamper(*statements)

    verdict = team.get("/audit/verify")
    assert (verdict["ok"], verdict["revision"]) == (False, first)


def test_an_earlier_head_shows_that_history_was_put_back(team, service, tamper):
    kept = team.get("/audit/verify")["head"]
    (head,) = service.store.database.rows(text("SELECT * FROM head"))
    team.environment("later").ok()
    later = team.get("/audit/verify", head=kept)
    assert (later["ok"], later["head_revision"]) == (True, 6)

    tamper("UPDATE head SET revision = :revision, link = :link, signature = :signature", **head._asdict())

    assert [team.get("/audit/verify", head=link)["ok"] for link in (kept, later["head"])] == [True, False]
