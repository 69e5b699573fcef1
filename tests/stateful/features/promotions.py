"""Promoting a module's final values between staging and prod."""

from tests.stateful.observation import differing
from tests.stateful.registry import step
from tests.stateful.writing import Write, attempt


@step(weight=4)
def promote(world):
    source, target = world.chance.sample(["staging", "prod"], 2)
    module = world.chance.choice(sorted(world.now.environments[source]["uses"]))
    values = world.now.values((source, module))
    unequal = sorted(differing(values, world.now.values((target, module))))
    names = sorted({world.chance.choice(unequal or sorted(values)), world.chance.choice(sorted(values))})
    for name in names:
        if target == "staging" and str(values[name]) in world.audiences:
            # It may go to a set for all modules, if no other declares the name.
            world.audiences[values[name]] |= {"batch-job"}
        if str(values[name]) in world.audiences:
            world.audiences[values[name]] |= {"shop", "bank"}

    def check(before, after):
        promoted = after.values((target, module))
        assert [promoted[name] for name in names] == [values[name] for name in names], "they still differ"

    write = Write(
        "lead",
        "POST",
        "/promotions",
        {"from": source, "to": target, "module": module, "variables": names},
        lambda name: name.environment == target and name.variable in names,
        lambda *place: place[:2] == (target, module) and place[2] in names,
        check,
        ("not_promotable",),
    )
    attempt(world, write)
