"""Whatever the layers, an accepted promotion leaves no difference, and no other module changes."""

import random

import pytest

from tests.support.modules import variable

MODULES = {
    "app": variable("size", "type = number", "default = 1")
    + variable("tags", "type = map(string)", 'default = { base = "x" }')
    + variable("disk", "type = object({ gb = optional(number, 8), kind = optional(string) })", "default = {}")
    + variable("key", "type = map(string)", "sensitive = true", "default = null"),
    "twin": variable("size", "default = 0") + variable("tags", "default = {}"),
}
NAMES = ["size", "tags", "disk", "key"]
ROUNDS = 25


def entry(chance, name):
    if name == "size":
        return chance.choice(
            [{"value": chance.randint(1, 3)}, {"raw": "2"}, {"hcl": "1 / 3"}, {"value": None}]
        )
    keys = {"disk": {"gb": chance.randint(1, 2), "kind": "ssd"}}.get(
        name, {"a": chance.choice("xy"), "b": "z"}
    )
    return {
        "value": dict(chance.sample(sorted(keys.items()), chance.randint(0, 2))),
        "merge": chance.random() < 0.5,
    }


def company(chance, prefix):
    used = {"uses": {"app": "latest", "twin": "latest"}}
    parents = {
        "root": [],
        "low": ["root"],
        "high": ["root"],
        "from": ["low"],
        "to": [chance.choice(["low", "high"])],
    }
    environments = {
        prefix + name: {"inherits": [prefix + it for it in them], **used} for name, them in parents.items()
    }
    sets = {
        f"{owner}/{name}": {
            "tier": chance.choices(["normal", "fallback", "enforced"], [12, 2, 1])[0],
            "rank": chance.randint(0, 2),
            "modules": chance.choice([[], [], ["app"], ["twin"]]),
            "variables": {it: entry(chance, it) for it in chance.sample(NAMES, chance.randint(0, 3))},
        }
        for owner in environments
        for name in chance.sample(["main", "app", "extra"], chance.randint(0, 2))
    }
    return {"environments": environments, "sets": sets}


@pytest.mark.parametrize("seed", [1, 2])
def test_after_an_accepted_promotion_the_diff_of_its_variables_is_empty(api, seed):
    chance, changed = random.Random(seed), 0
    for name, text in MODULES.items():
        api.upload(name, text).ok()
    for number in range(ROUNDS):
        source, target = f"c{number}-from", f"c{number}-to"
        api.post("/changes", company(chance, f"c{number}-")).ok()
        names = chance.choice([None, chance.sample(NAMES, 2)])
        twin, head = api.tfvars(target, "twin", defaults="include").ok().json, api.head_revision()

        chosen = {"variables": names} if names else {"all": True}
        answer = api.post("/promotions", {"from": source, "to": target, "module": "app", **chosen})

        if answer.status != 200:
            answer.refused(422, "not_promotable")
            for found in answer["diagnostics"]:
                assert "enforced" in found["summary"] or found["variable"] == "key", (number, found)
            assert api.head_revision() == head
            continue
        changed += answer["changed"]
        promoted = names or ["disk", "size", "tags"]
        differing = {
            item["variable"] for item in api.items("/diff", module="app", **{"from": source, "to": target})
        }
        fetched = [api.tfvars(side, "app", defaults="include").ok().json for side in (source, target)]
        assert (answer["promoted"], differing & {*promoted}) == (sorted(promoted), set())
        assert [fetched[0][name] for name in promoted] == [fetched[1][name] for name in promoted]
        assert api.tfvars(target, "twin", defaults="include").json == twin
    assert changed > ROUNDS / 2
