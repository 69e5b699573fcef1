"""Prod is under review, so the other features' writes to it wait as proposals."""

from tests.stateful.registry import setup, step
from tests.stateful.writing import EXEMPT, REVIEWED, Write, assert_as_meant, assert_as_shown, attempt


@setup
def turn_review_on(world):
    world.admin.patch(f"/environments/{REVIEWED}", {"review": {"exempt": [EXEMPT]}}).ok()


@step(weight=2)
def propose_other_parents(world):
    parents = ["global"] if "eu" in world.now.lineage(REVIEWED) else ["global", "eu"]
    path, body = f"/environments/{REVIEWED}", {"inherits": parents}
    write = Write(
        "lead", "PATCH", path, body, lambda _: False, lambda environment, *_: environment == REVIEWED
    )
    world.tally[world.step] += attempt(world, write) == "proposed"


@step(weight=9)
def decide(world):
    if not world.proposals:
        return
    path, approver, before = (
        world.chance.choice(sorted(world.proposals)),
        world.callers["approver"],
        world.now,
    )
    write, shown, proposing_step = world.proposals.pop(path)
    state, verb = approver.get(path).ok()["state"], world.chance.choices(["approve", "reject"], [9, 1])[0]
    answer = approver.post(f"{path}/{verb}")
    world.log.append(f"  {verb} {path}, which is {state}: {answer.status}")
    if (verb, state) != ("approve", "open"):
        assert answer.status == (200 if verb == "reject" else 409), answer.text
        assert world.observe("approver").contents == before.contents, "a closed proposal was saved"
        return
    assert answer.ok()["state"] == "applied"
    after = world.observe(write.author)
    assert_as_meant(write, before, after)
    assert_as_shown(shown, before, after, [REVIEWED])
    world.tally.update([world.step, proposing_step])
