"""All the features, played together in a seeded order through two replicas.

`STATEFUL_SEEDS=10-40` plays other seeds. A failure prints the steps that led to it.
"""

import os
from datetime import UTC, datetime

import pytest
import time_machine

from tests.stateful import registry
from tests.stateful.world import World
from tests.support.api import Api
from varstack.server.app import create_app

# A round plays each step as often as its weight says, so no seed leaves one out.
ROUNDS = 2
OTHER_SEEDS = os.environ.get("STATEFUL_SEEDS")
FIRST_SEED, LAST_SEED = map(int, (OTHER_SEEDS or "1-2").split("-"))
GAMES = [("sqlite" if seed % 2 else "postgresql", seed) for seed in range(FIRST_SEED, LAST_SEED + 1)]

registry.load_features()


def play(world):
    for set_up in registry.SETUPS:
        set_up(world)
    world.observe("admin")
    steps = [step for step, weight in registry.STEPS.items() for _ in range(weight * ROUNDS)]
    world.chance.shuffle(steps)
    for step in steps:
        before, world.step = world.now, step.__name__
        world.log.append(f"{world.step}, after revision {before.revision}")
        step(world)
        for check in registry.INVARIANTS if world.now is not before else ():
            check(world)
    for check in registry.FINAL_CHECKS:
        check(world)


@pytest.mark.parametrize(("database", "seed"), GAMES)
def test_the_promises_hold_whatever_is_done(open_service, seed):
    replicas = [Api.of_app(create_app(open_service())) for _ in range(2)]
    with time_machine.travel(datetime.now(UTC)) as clock:
        world = World(replicas, seed, clock)
        try:
            play(world)
        finally:
            print("\n".join(world.log), world.tally, sep="\n")

    idle = [step.__name__ for step in registry.STEPS if not world.tally[step.__name__]]
    assert OTHER_SEEDS or not idle, "these steps never had an effect, so they need a higher weight"
