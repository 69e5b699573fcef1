"""A check evaluates only what the changed names reach, and gives just what a check of everything gives."""

import random
import re
from dataclasses import replace

import pytest

from tests.support.api import Api, set_path
from tests.support.resolving import variable
from varstack.caching import Cache
from varstack.engine.resolution.node_evaluation import NodeEvaluator
from varstack.model.dependencies import ChangedNames, DraftReach
from varstack.operations.context import Service
from varstack.server.app import create_app

NUMBERS = ("a", "b", "c", "d", "e")
MODULES = ("one", "two", "three")
PARENTS = {"global": [], "eu": ["global"], "dev": ["eu"], "prod": ["eu"], "us": ["global"]}
CHILD = variable("n", "type = number", rules=["var.n < 9"]) + 'output "twice" { value = var.n * 2 }\n'


@pytest.fixture
def database():
    return "sqlite"


def random_module(dice):
    """Rules that read other variables, directly, through a local, and through children."""
    names = dice.sample(NUMBERS, 4)
    text = variable("tags", "type = map(number)", "default = {}", rules=["length(var.tags) < 3"])
    for index, name in enumerate(names):
        others = [f"var.{name} + var.{other} < 14" for other in names[:index]]
        rules = [each for each in (f"var.{name} < 8", *others) if dice.random() < 0.25]
        flags = [each for each in ("sensitive = true", 'deprecated = "Old."') if dice.random() < 0.1]
        default = ["default = 1"] if dice.random() < 0.9 else []
        text += variable(name, "type = number", *default, *flags, rules=rules)
    text += f"locals {{\n sum = var.{names[0]} + var.{names[1]}\n}}\n"
    text += 'module "lone" {\n source = "./child"\n n = local.sum\n}\n'
    text += (
        f'module "many" {{\n source = "./child"\n for_each = var.tags\n n = each.value + var.{names[2]}\n}}\n'
    )
    if dice.random() < 0.5:
        text += variable("last", "default = 0", rules=["var.last + module.lone.twice < 12"])
    if dice.random() < 0.15:
        text += variable("token", "ephemeral = true", "default = 0", rules=["var.token >= 0"])
    return {"files": {"main.tf": text, "child/main.tf": CHILD}}


def random_entry(dice, name):
    if dice.random() < 0.3:
        return None
    if name == "tags":
        return {"value": {dice.choice("xyz"): dice.randrange(9)}, "merge": dice.random() < 0.7}
    return {"value": dice.choice([0, 1, 2, 2, 3, 3, 4, 7, 9, "x"]), "sensitive": dice.random() < 0.05}


def random_write(dice, step):
    """A method, a path and a body."""
    owner = dice.choice(["global", *PARENTS])
    place = f"{owner}/{dice.choice(['main', 'other'])}"
    names = dice.sample([*NUMBERS, "tags", "last", "stray"], dice.choice([1, 1, 2]))
    entries = {name: random_entry(dice, name) for name in names}
    settings = {
        "tier": dice.choice(["fallback", "normal", "enforced"]),
        "modules": dice.choice([[], ["one"], ["t*"]]),
        "rank": dice.randrange(2),
    }
    errors = dice.sample(["never_declared", "orphaned_value", "ambiguous_sets", "deprecated"], 1)
    environment = dice.choice(
        [
            {"policy": {"errors": errors, "require_explicit": dice.choice([[], ["a"]])}},
            {"supplied": {"*": [dice.choice(NUMBERS)]}},
            {"description": str(step)},
        ]
    )
    writes = [
        ("POST", "/changes", {"sets": {place: {"variables": entries}}}),
        ("PATCH", set_path(place), settings),
        ("DELETE", set_path(place)),
        ("PATCH", f"/environments/{owner}", environment),
        ("PUT", f"/modules/{dice.choice(MODULES)}/versions/{step + 1}", random_module(dice)),
    ]
    return dice.choices(writes, [16, 2, 1, 2, 1])[0]


def timeless(answer):
    return answer.status, re.sub(r'"(at|request_id)":"[^"]*"', "", answer.text)


@pytest.mark.parametrize("seed", range(4))
def test_a_check_of_what_is_reached_equals_a_check_of_everything(api, open_service, monkeypatch, seed):
    dice, seen = random.Random(seed), set()
    for module in MODULES:
        api.put(f"/modules/{module}/versions/0", random_module(dice)).ok()
    uses = dict.fromkeys(MODULES, "latest")
    environments = {name: {"inherits": parents, "uses": uses} for name, parents in PARENTS.items()}
    api.post("/changes", {"environments": environments}, force=True).ok()
    forgetful = Api.of_app(create_app(Service(replace(open_service().store, cache=Cache(0)))))

    for step in range(50):
        write, force = random_write(dice, step), dice.random() < 0.3
        with monkeypatch.context() as whole:
            whole.setattr(ChangedNames, "between", lambda *_: None)
            whole.setattr(DraftReach, "modules", lambda _, environment: sorted(environment.settings.uses))
            expected = forgetful.request(*write, dry_run=True, force=force)
        assert timeless(api.request(*write, dry_run=True, force=force)) == timeless(expected), write
        api.request(*write, force=force)
        seen |= {expected.status, *(effect["valid"] for effect in expected.json.get("impact", ()))}
        if step % 5 == 0:
            assert api.items("/status") == forgetful.items("/status")

    assert {200, 422, True, False} <= seen


def test_a_write_evaluates_only_the_rules_that_it_reaches_once_for_each_distinct_input(api, monkeypatch):
    text = "".join(variable(name, "default = 1", rules=[f"var.{name} < 9"]) for name in NUMBERS)
    api.upload("app", text).ok()
    heirs = {f"e{number}": {"inherits": ["global"], "uses": {"app": "latest"}} for number in range(20)}
    sets = {f"{name}/main": {"variables": {"b": {"value": 2}}} for name in heirs}
    api.post("/changes", {"environments": {"global": {}, **heirs}, "sets": sets}).ok()
    api.put_set("global/main", {"a": 2}).ok()
    judged, evaluate = [], NodeEvaluator.evaluate
    monkeypatch.setattr(
        NodeEvaluator,
        "evaluate",
        lambda *given, **named: judged.append(given[1].definition.name) or evaluate(*given, **named),
    )

    assert api.patch_set("global/main", {"undeclared": {"value": 1}}).ok()["impact"] == judged == []
    assert len(api.patch_set("global/main", {"a": {"value": 3}}).ok()["impact"]) == 20
    assert set(judged) == {"a"} and len(judged) <= 3
