"""`unique` and `disjoint`, which compare pairs."""

import random
from ipaddress import ip_network

import pytest

from tests.support.review import proposed
from tests.support.rules import places, put_rule, store
from varstack.model.address_ranges import overlaps, parse_range

BOTH = [("dev", "app", "r"), ("prod", "app", "r")]
CLASHES = [
    ("unique = [var.bucket]", {"bucket": "acme-prod"}),
    ("disjoint = [var.cidr]", {"cidr": "10.2.3.0/24"}),
]
on_sqlite = pytest.mark.parametrize("database", ["sqlite"])


@on_sqlite
@pytest.mark.parametrize(("kind", "values"), CLASHES)
def test_a_clash_refuses_its_write_but_no_fetch_and_no_later_write(acme, kind, values):
    put_rule(acme, kind).ok()
    assert places(store(acme, "dev", **values).refused(422, "would_break")) == BOTH

    store(acme, "dev", {"force": True}, **values).ok()

    acme.tfvars("prod", "app").ok()
    store(acme, "dev", note="unrelated").ok()
    put_rule(acme, kind, message="In other words.").ok()
    statuses = acme.items("/status", module="app")
    assert [(item["valid"], item["diagnostics"][0]["severity"]) for item in statuses] == [
        (True, "warning")
    ] * 2


@on_sqlite
def test_a_new_rule_a_new_pair_and_an_inherited_value_are_checked(acme):
    assert places(put_rule(acme, "unique = [var.most]")) == BOTH
    put_rule(acme, "unique = [var.bucket, null, null]").ok()
    acme.environment("copy", inherits=["prod"], uses={"app": "1.0.0"}).refused(422, "would_break")
    store(acme, "global", bucket="shared").ok()
    acme.patch_set("dev/main", {"bucket": None}).ok()
    assert places(acme.patch_set("prod/main", {"bucket": None})) == BOTH


@on_sqlite
def test_two_may_swap_in_one_write_but_one_pair_may_not_repeat(acme):
    put_rule(acme, "unique = flatten([var.bucket])").ok()
    swapped = {
        f"{name}/main": {"variables": {"bucket": {"value": f"acme-{other}"}}}
        for name, other in (("dev", "prod"), ("prod", "dev"))
    }
    acme.post("/changes", {"sets": swapped}).ok()
    refused = store(acme, "dev", bucket=["acme-prod", "b", "acme-prod"])
    assert sorted(item["path"] for item in refused.diagnostics("rule_failed")) == ["bucket[0]", "bucket[2]"]


@on_sqlite
def test_a_value_beneath_a_temporary_one_keeps_its_claim(acme):
    put_rule(acme, CLASHES[0][0]).ok()
    temporary = {"bucket": {"value": "for-now", "expires_at": "2999-01-01"}}
    acme.patch("/environments/prod/values", {"variables": temporary}).ok()
    for name in ("acme-prod", "for-now"):
        assert places(store(acme, "dev", bucket=name)) == BOTH


@on_sqlite
def test_a_clash_names_no_pair_that_the_caller_may_not_see(acme):
    put_rule(acme, CLASHES[1][0]).ok()
    writer = acme.as_role("writer", environments=["dev"])

    refused = store(writer, "dev", **CLASHES[1][1]).refused(422, "would_break")
    store(writer, "dev", {"force": True}, **CLASHES[1][1]).ok()

    for text in (refused.text, writer.get("/status").text):
        assert "outside this token's grants" in text
        assert "prod" not in text
        assert "10.2.0.0" not in text


@on_sqlite
@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("unique = [md5(nonsensitive(var.password))]", "may not read var.password"),
        ("disjoint = [var.bucket]", '"acme-dev" is no range'),
        ("unique = var.bucket", "must be a list"),
    ],
)
def test_what_cannot_be_compared_is_refused(acme, kind, words):
    problem, *_ = put_rule(acme, kind).refused(422, "would_break").diagnostics("invalid_rule")
    assert (words in problem["summary"], problem["range"]["line"], acme.items("/rules")) == (True, 2, [])


@pytest.mark.parametrize("kind", ["unique", "disjoint"])
def test_of_two_writes_that_clash_only_together_one_is_saved(acme, api_on, environ, overtake, kind):
    put_rule(acme, f"{kind} = [var.cidr]").ok()
    replica = api_on(environ)
    replica.items("/status")
    overtake(lambda: store(replica, "prod", cidr="10.9.0.0/16"))

    assert places(store(acme, "dev", cidr="10.9.0.0/16").refused(422, "would_break")) == BOTH


@pytest.mark.parametrize("kind", ["unique = [var.bucket]", 'condition = var.bucket != "acme-${var.note}"'])
def test_a_rule_and_a_write_that_fails_it_are_never_both_saved(acme, overtake, kind):
    overtake(lambda: put_rule(acme, kind))
    store(acme, "dev", bucket="acme-prod", note="prod").refused(422, "would_break")


@on_sqlite
def test_a_proposal_goes_stale_when_another_environment_takes_its_value(acme):
    put_rule(acme, CLASHES[0][0]).ok()
    acme.patch("/environments/prod", {"review": {}}).ok()
    path = proposed(store(acme, "prod", {"propose": True}, bucket="new"))
    assert acme.items("/proposals")[0]["state"] == "open"

    store(acme, "dev", bucket="new").ok()

    assert acme.items("/proposals")[0]["state"] == "stale"
    acme.as_role("approver").post(f"{path}/approve").refused(409, "proposal_stale")


def test_the_sweep_finds_each_range_that_overlaps_another():
    chance = random.Random(1)
    for _ in range(100):
        texts = [
            f"10.{chance.randrange(4)}.{chance.randrange(256)}.0/{chance.randint(15, 24)}" for _ in range(8)
        ]
        networks = [ip_network(text, strict=False) for text in texts]
        expected = {
            i
            for i, one in enumerate(networks)
            for j, other in enumerate(networks)
            if i != j and one.overlaps(other)
        }
        pairs = overlaps((parse_range(text), index) for index, text in enumerate([*texts, "::/0"]))
        assert {index for pair in pairs for index in pair} == expected
