"""A change to a secret store is checked against the references to it. No store is contacted."""

import pytest

STORE = {"kind": "vault-kv2", "url": "http://127.0.0.1:1", "auth": {"token": "unused"}}
OPEN = STORE | {"allow": [{"environments": ["*"], "paths": ["*"]}]}
REFERENCE = {"secret_ref": {"store": "main", "path": "db", "key": "password"}}


@pytest.fixture(autouse=True)
def _referred_to(team):
    team.put("/secret-stores/main", OPEN).ok()
    team.patch_set("global/main", {"password": REFERENCE}).ok()
    team.patch_set("prod/main", {"password": {"value": "own"}}).ok()


def validity(api):
    return {item["environment"]: item["valid"] for item in api.items("/status")}


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda api, **query: api.delete("/secret-stores/main", **query),
        lambda api, **query: api.put("/secret-stores/main", STORE, **query),
    ],
    ids=["deleted", "narrowed"],
)
def test_it_needs_force_where_a_reference_wins_and_then_status_agrees_with_the_fetch(team, withdraw):
    assert validity(team) == {"prod": True, "staging": True}

    refusal = withdraw(team).refused(422, "would_break")
    assert [found["environment"] for found in refusal.diagnostics("secret_not_allowed")] == ["staging"]

    withdraw(team, force=True).ok()
    assert validity(team) == {"prod": True, "staging": False}
    team.tfvars("staging", "app").refused(422, "secret_not_allowed")
    team.patch_set("prod/main", {"password": None}).refused(422, "would_break")

    team.put("/secret-stores/main", OPEN).ok()
    assert validity(team) == {"prod": True, "staging": True}
