"""Planning and applying, among all the writes: what was applied stays true, and what is pending is listed."""

from tests.stateful.modules import SECRET_STEMS, stem_of
from tests.stateful.observation import differing
from tests.stateful.registry import final_check, invariant, step
from tests.support.runs import pending, record


class Runs:
    """Saved plans, and by pair the observation whose values were applied and whether a later apply failed."""

    def __init__(self):
        self.plans, self.applied, self.failed = [], {}, set()


def play(world, pair, then, command="apply", exit_status=0, **fields):
    run = record(world.callers["lead"], command, exit_status, environment=pair[0], module=pair[1], **fields)
    world.log.append(f"  {command} of {pair} with revision {then.revision}: {exit_status}")
    assert run["revision"] == then.revision
    assert world.observe("lead") is world.now, "a run made a revision"
    runs = world.state(Runs)
    if command == "apply" and exit_status:
        runs.failed.add(pair)
    elif command == "apply":
        runs.failed.discard(pair)
        runs.applied[pair] = then
    world.tally[world.step] += 1
    assert_pending_is_listed(world, pair)
    return run


def any_pair(world):
    return world.chance.choice(sorted(world.now.reports))


@step(weight=3)
def apply(world):
    status = world.chance.choice([0, 0, 0, 1])
    play(world, any_pair(world), world.now, exit_status=status, revision=world.now.revision)


@step(weight=2)
def save_a_plan_and_apply_an_earlier_one(world):
    plans, pair = world.state(Runs).plans, any_pair(world)
    if plans and plans[0][0] in world.now.reports:
        earlier_pair, then, plan = plans[0]
        play(world, earlier_pair, then, plan=plan)
    plans[:] = [(pair, world.now, play(world, pair, world.now, "plan", revision=world.now.revision)["id"])]


def assert_pending_is_listed(world, pair):
    runs, listed = world.state(Runs), pending(world.callers["reader"], *pair)
    if pair not in runs.applied:
        assert listed, f"{pair} was never applied"
        return
    then = runs.applied[pair]
    changed, named = differing(then.values(pair), world.now.values(pair)), set(listed[1] if listed else ())
    assert changed <= named, f"{changed} of {pair} have changed since revision {then.revision}"
    # Secrets are never compared, so one that was stored anew is listed even if it is equal.
    assert all(stem_of(name) in SECRET_STEMS for name in named - changed), f"{named} of {pair} are as applied"
    is_other_version = then.reports[pair]["version"] != world.now.reports[pair]["version"]
    assert bool(listed) == bool(named or is_other_version or pair in runs.failed)


@invariant
def a_pair_is_pending_just_if_an_apply_would_change_it(world):
    for pair in sorted(world.state(Runs).applied.keys() & world.now.reports.keys()):
        assert_pending_is_listed(world, pair)


@final_check
def what_was_applied_is_still_known(world):
    for pair, then in world.state(Runs).applied.items():
        reader, values = world.callers["reader"], then.values(pair)
        (run,) = reader.items("/applied", environment=pair[0], module=pair[1])
        variables = reader.get(f"/runs/{run['id']}").ok()["variables"]
        assert variables.keys() == values.keys()
        for name, variable in variables.items():
            # A name may have become a secret since the apply.
            assert variable.get("redacted") or variable["value"] == values[name], (pair, name, variable)
