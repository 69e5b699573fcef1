"""Callers look wherever they may. The world searches each answer for a secret beyond their grants."""

from tests.stateful.registry import final_check, invariant, step
from tests.support.api import set_path


@invariant
def the_newest_change_shows_no_secret(world):
    world.callers["reader"].get("/audit", limit=6).ok()
    world.callers["batch-job"].resolve("staging", "batch", reveal=True).ok()


@step(weight=2)
def look_around(world):
    then, reader = world.chance.choice(world.history), world.callers["reader"]
    environment, module = world.chance.choice(sorted(then.reports))
    path = set_path("/".join(world.chance.choice(sorted(then.sets))))
    reader.resolve(environment, module, revision=then.revision)
    reader.get(f"{path}/history")
    reader.get("/diff", module=module, to="prod", **{"from": f"staging@{then.revision}"})
    for name, caller in world.callers.items():
        if name != "lead":
            caller.get(path, revision=then.revision, reveal=True)
    world.tally[world.step] += 1


@final_check
def no_record_shows_a_secret(world):
    reader = world.callers["reader"]
    reader.items("/audit")
    for environment in world.now.environments:
        reader.items(f"/environments/{environment}/sets")
    for proposal in reader.items("/proposals"):
        reader.get(f"/proposals/{proposal['id']}").ok()
