"""Several clients write at random and at once, through two replicas.

A simple model replays what they were told.
"""

import random
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from tests.support.api import Api, set_path
from varstack.server.app import create_app

MODULE = """
variable "note" { default = "" }
variable "low" { default = 0 }
variable "high" {
  default = 10
  validation {
    condition     = var.low <= var.high
    error_message = "Crossed."
  }
}
"""
DEFAULTS = {"note": "", "low": 0, "high": 10}
LINEAGES = {"parent": ["parent"], "left": ["parent", "left"], "right": ["parent", "right"]}
CLIENTS, STEPS = 4, 25


class Step(NamedTuple):
    """An acknowledged write. `argument` is a rollback's revision, or the values by name."""

    revision: int
    kind: str
    environment: str
    argument: object
    based_on: int | None


def play(replicas, seed, start):
    chance, steps, seen = random.Random(seed), [], start
    for number in range(STEPS):
        api, environment = chance.choice(replicas), chance.choice([*LINEAGES])
        path, name = set_path(f"{environment}/main"), chance.choice([*DEFAULTS])
        kind = chance.choices(["set", "unset", "rollback", "purge"], [6, 1, 2, 1])[0]
        based_on = chance.choice([None, seen]) if kind == "set" else None
        if kind == "rollback":
            argument = chance.randint(start, seen)
            answer = api.post(f"{path}/rollback", {"revision": argument})
        elif kind == "purge":
            argument = {"note": None}
            answer = api.post(f"{path}/purge", {"variables": ["note"]})
        else:
            new = f"note {seed}.{number}" if name == "note" else chance.randint(0, 10)
            argument = {name: new if kind == "set" else None}
            guard = {} if based_on is None else {"based_on": based_on}
            answer = api.patch(
                path, {"variables": {name: {"value": new} if kind == "set" else None}}, **guard
            )
        if answer.status != 200:
            assert answer["code"] in ("would_break", "purged", "etag_mismatch", "invalid_request"), (
                answer.text
            )
        elif answer["changed"]:
            seen = answer["revision"]
            steps.append(Step(seen, kind, environment, argument, based_on))
    return steps


def final_values(state, environment):
    return DEFAULTS | {name: it for member in LINEAGES[environment] for name, it in state[member].items()}


def replay(steps, start):
    """The stored values at each revision, and those that were purged."""
    states, purged = {start: {environment: {} for environment in LINEAGES}}, set()
    for step in steps:
        before = states[step.revision - 1]
        if step.based_on is not None:
            between = [states[revision][step.environment] for revision in range(step.based_on, step.revision)]
            for name in step.argument:
                # One that came and went again is as its author saw it.
                if any(name in state for state in between[:1] + between[-1:]):
                    assert len({state.get(name) for state in between}) == 1, f"{step} overwrote"
        if step.kind == "purge":
            purged |= {state[step.environment].get("note") for state in states.values()} - {None}
        if step.kind == "rollback":
            held = states[step.argument][step.environment]
        else:
            held = {
                name: it for name, it in (before[step.environment] | step.argument).items() if it is not None
            }
        assert held.get("note") not in purged, f"{step} brought a purged value back"
        states[step.revision] = before | {step.environment: held}
    return states, purged


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_nothing_acknowledged_is_lost_nothing_purged_returns_and_nothing_breaks(api, open_service, seed):
    api.upload("range", MODULE).ok()
    environments = {
        name: {"inherits": line[:-1], "uses": {"range": "latest"}} for name, line in LINEAGES.items()
    }
    sets = {f"{name}/main": {} for name in LINEAGES}
    start = api.post("/changes", {"environments": environments, "sets": sets}).ok()["revision"]
    apps = [create_app(open_service()) for _ in range(2)]

    with ThreadPoolExecutor(CLIENTS) as pool:
        played = pool.map(
            lambda client: play([*map(Api.of_app, apps)], seed * 100 + client, start), range(CLIENTS)
        )
        steps = sorted(step for client in played for step in client)

    assert len(steps) > STEPS
    assert [step.revision for step in steps] == [*range(start + 1, api.head_revision() + 1)]
    states, purged = replay(steps, start)
    for revision, state in states.items():
        for environment in LINEAGES:
            expected = final_values(state, environment)
            assert expected["low"] <= expected["high"], f"revision {revision} broke {environment}"
            answer = api.tfvars(environment, "range", revision=revision, defaults="include")
            assert answer.status == 410 if expected["note"] in purged else answer.json == expected
    assert api.get("/audit/verify")["ok"]
