"""A child of staging whose values are computed from what every other step writes, and from outputs."""

from tests.stateful.features.the_past import Purges
from tests.stateful.modules import DEFAULTS
from tests.stateful.observation import DERIVED, differing
from tests.stateful.registry import final_check, invariant, setup, step
from tests.support.outputs import changes_of, publish, store
from tests.support.runs import finish, start

PRODUCER, READER = "hub", "gateway"
HUB = 'output "id" { value = 1 }\noutput "token" {\n  value = 1\n  sensitive = true\n}\n'
GATEWAY = """
variable "label" {}
variable "link" {}
variable "total" {
  type = number
  validation {
    condition     = var.total <= 40
    error_message = "Too large."
  }
}
"""
# For each variable, the expressions that it may have, each with what it gives for the names that it reads.
EXPRESSIONS = {
    "total": {
        "var.size * 2": lambda read: read["size"] * 2,
        "var.size + var.most": lambda read: read["size"] + read["most"],
    },
    "label": {
        '"${var.note}/${environment.name}"': lambda read: f"{read['note']}/{DERIVED}",
        "[var.key, var.svc.max]": lambda read: [read["key"], read["svc"]["max"]],
    },
    "link": {
        "output.hub.id": lambda read: read["id"],
        "[output.hub.token, var.password]": lambda read: [read["token"], read["password"]],
    },
}


class Derived:
    """The stored expressions, the published outputs, the values by revision, and those last applied."""

    def __init__(self):
        self.texts = {name: next(iter(texts)) for name, texts in EXPRESSIONS.items()}
        self.outputs, self.served, self.applied = {}, {}, None


def expected(world):
    derived = world.state(Derived)
    read = {name: world.now.expected(("staging", READER), name) for name in DEFAULTS} | derived.outputs
    return {name: EXPRESSIONS[name][text](read) for name, text in derived.texts.items()}


def apply_the_hub(world):
    derived, deployer = world.state(Derived), world.callers["deployer"]
    for name in {world.chance.choice(["id", "token"]), *({"id", "token"} - derived.outputs.keys())}:
        derived.outputs[name] = world.new_value(name)
    world.audiences[derived.outputs["token"]] = {"lead", "deployer"}
    run = start(deployer, environment=DERIVED, module=PRODUCER).ok()
    publish(deployer, DERIVED, PRODUCER, options={"run": run["id"]}, **derived.outputs).ok()
    finish(deployer, run).ok()


@setup
def add_the_readers(world):
    admin, own = world.admin, {"modules": [READER]}
    world.add_caller("deployer", {"role": "deployer", "environments": [DERIVED], "modules": [PRODUCER]})
    admin.upload(PRODUCER, HUB).ok()
    admin.upload(READER, GATEWAY).ok()
    admin.environment(DERIVED, inherits=["staging"], uses=dict.fromkeys((PRODUCER, READER), "1.0.0")).ok()
    admin.put_set(f"{DERIVED}/defaults", DEFAULTS, tier="fallback", **own).ok()
    store(admin, f"{DERIVED}/main", own, **world.state(Derived).texts).ok()
    apply_the_hub(world)


@step(weight=2)
def change_an_expression(world):
    derived, name = world.state(Derived), world.chance.choice(sorted(EXPRESSIONS))
    [text] = EXPRESSIONS[name].keys() - {derived.texts[name]}
    answer = store(world.callers["lead"], f"{DERIVED}/main", **{name: text})
    world.log.append(f"  {name} = {text}: {answer.status}")
    if answer.status != 200:
        answer.refused(422, "would_break")
        return
    before, derived.texts[name] = expected(world), text
    shown = changes_of(answer).get(f"{DERIVED}/{READER}", [])
    assert differing(before, expected(world)) <= set(shown) <= {name}
    world.observe("lead")
    world.tally[world.step] += 1


@step(weight=2)
def publish_and_apply_the_reader(world):
    apply_the_hub(world)
    world.observe("deployer")
    assert_pending_is_listed(world)
    finish(world.admin, start(world.admin, environment=DERIVED, module=READER).ok()).ok()
    world.state(Derived).applied = expected(world)
    assert world.admin.items("/affected", since="apply", environment=DERIVED) == []
    world.tally[world.step] += 1


def assert_pending_is_listed(world):
    items = world.callers["reader"].items("/affected", since="apply", environment=DERIVED, module=READER)
    changed = differing(world.state(Derived).applied or {}, expected(world))
    assert changed <= {name for item in items for name in item["variables"]}


@invariant
def an_expression_follows_what_it_reads(world):
    values = world.state(Derived).served[world.now.revision] = expected(world)
    assert world.admin.tfvars(DERIVED, READER).ok().json == values
    # The world searches this answer for the secrets that the values are computed from.
    world.callers["reader"].resolve(DERIVED, READER).ok()


@final_check
def a_computed_answer_can_be_had_again(world):
    assert_pending_is_listed(world)
    for revision, values in world.state(Derived).served.items():
        answer = world.admin.tfvars(DERIVED, READER, revision=revision)
        if answer.status == 410:
            assert any(secret in str(values) for secret in world.state(Purges).reached), revision
        else:
            assert answer.ok().json == values, revision
