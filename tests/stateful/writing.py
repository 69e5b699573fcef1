"""Making a write as a careful user does, and holding it to its preview and to what its author meant."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.stateful.observation import changed_values, differing

# The environment with review, and the one caller that is exempt from it.
REVIEWED, EXEMPT = "prod", "shop"
# Refusals that a well-formed write may meet. A step adds those that only it can.
USUAL_REFUSALS = ("would_break", "managed_elsewhere")


@dataclass
class Write:
    """A request, with what its author means by it.

    `may_store(name)` says which stored entries it may change, and `may_change(environment, module, variable)`
    which final values. Both hold whenever it is saved. `check(before, after)` asserts the rest of its effect,
    if it is saved at once.
    """

    author: str
    method: str
    path: str
    body: dict
    may_store: Callable
    may_change: Callable
    check: Callable = lambda before, after: None
    refusals: tuple = ()
    query: dict = field(default_factory=dict)


class Proposal(NamedTuple):
    """A write that waits for its review, the impact that its approver saw, and the step that made it."""

    write: Write
    shown: list
    step: str


def attempt(world, write):
    """Preview the write and send it. Gives "saved", "proposed" or "refused"."""
    caller, before = world.callers[write.author], world.now
    query = write.query if "emergency" in write.query else {"propose": True} | write.query
    preview = caller.request(write.method, write.path, write.body, dry_run=True, **query)
    answer = caller.request(write.method, write.path, write.body, **query)
    outcome = answer.json.get("code") or {202: "proposed"}.get(answer.status, "saved")
    world.log.append(f"  {write.author}: {write.method} {write.path} {write.query} {write.body}: {outcome}")
    assert preview.json.get("code") == answer.json.get("code"), f"the preview said {preview.text}"
    if answer.status >= 400:
        assert outcome in USUAL_REFUSALS + write.refusals, answer.text
        assert world.observe(write.author) is before, "a refused write made a revision"
        return "refused"
    after = world.observe(write.author)
    if outcome == "proposed":
        assert after.contents == before.contents, "a proposal was saved unreviewed"
        path = f"/proposals/{answer['id']}"
        world.log.append(f"  as {path}")
        shown = world.callers["approver"].get(path).ok()["impact"]
        world.proposals[path] = Proposal(write, shown, world.step)
        return outcome
    assert_as_meant(write, before, after)
    assert_as_shown(preview["impact"], before, after, after.environments)
    write.check(before, after)
    world.tally[world.step] += after is not before
    return outcome


def assert_as_meant(write, before, after):
    """Promise 5: a write changes what its author changed, and nothing else."""
    stray_entries = [name for name in differing(before.contents, after.contents) if not write.may_store(name)]
    assert not stray_entries, f"it also stored {stray_entries}"
    stray_values = [place for place in changed_values(before, after) if not write.may_change(*place)]
    assert not stray_values, f"it also changed {stray_values}"


def assert_as_shown(impact, before, after, environments):
    """Promise 5: what was previewed or approved is what is saved."""
    shown = {
        (effect["environment"], effect["module"], change["variable"]): change["after"] or {}
        for effect in impact
        for change in effect["changes"]
        if effect["environment"] in environments
    }
    for environment, module, variable in changed_values(before, after):
        # A preview doesn't list the defaults of a module that is new here.
        is_new = (environment, module) not in before.reports and not after.stack(
            (environment, module), variable
        )
        is_shown = (environment, module, variable) in shown
        assert is_shown or is_new or environment not in environments, (
            f"nobody was shown that {variable} changes for {module} in {environment}"
        )
    for (environment, module, variable), side in shown.items():
        saved = after.values((environment, module)).get(variable)
        assert side.get("value", saved) == saved, f"{side} was shown for {variable}, but {saved} was saved"
