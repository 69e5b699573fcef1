"""Fetching the past, rolling back to it, and purging a secret from it."""

from tests.stateful.modules import SECRET_STEMS, stem_of
from tests.stateful.observation import differing
from tests.stateful.registry import final_check, invariant, step
from tests.stateful.writing import Write, attempt
from tests.support.api import set_path

AT_ONCE = {"emergency": True, "message": "A leak"}


class Purges:
    def __init__(self):
        # Every value that a purge may have destroyed. `World.purged` has those that it must have.
        self.reached = set()


def assert_can_be_had_again(world, then, pair):
    """Promise 4: a past answer can be had again, unless it was purged."""
    answer, values = world.admin.tfvars(*pair, revision=then.revision, defaults="include"), then.values(pair)
    if answer.status == 410:
        assert world.state(Purges).reached & {*map(str, values.values())}, (
            f"{pair} at {then.revision} is lost"
        )
    else:
        assert answer.ok().json == values, f"{pair} at {then.revision} has changed"


@invariant
def a_past_answer_can_be_had_again(world):
    then = world.chance.choice(world.history)
    assert_can_be_had_again(world, then, world.chance.choice(sorted(then.reports)))


@final_check
def every_revision_can_be_had_again(world):
    for then in world.history:
        assert_can_be_had_again(world, then, world.chance.choice(sorted(then.reports)))


@step(weight=4)
def roll_back(world):
    then = world.chance.choice(world.history[-15:])
    changed = sorted(differing(then.contents, world.now.contents) & then.contents.keys())
    # An entry that has ended doesn't come back.
    changed = [name for name in changed if world.is_before(then.contents[name][1])]
    if not changed:
        return
    environment, set_name, name = world.chance.choice(changed)
    place, names = (environment, set_name), world.chance.choice([None, [name]])

    def is_rolled_back(name):
        return name[:2] == place and (names is None or name.variable in names)

    def check(before, after):
        wanted = {
            name: (value, end)
            for name, (value, end) in then.contents.items()
            if is_rolled_back(name) and world.is_before(end)
        }
        # A temporary value comes back above a lasting entry of its name, not in its place.
        for name, content in before.contents.items():
            if name in wanted and wanted[name][1] and not content[1]:
                assert wanted[name] in after.contents.values()
                wanted[name] = content
        assert {name: content for name, content in after.contents.items() if is_rolled_back(name)} == wanted

    write = Write(
        "writer",
        "POST",
        f"{set_path('/'.join(place))}/rollback",
        {"revision": then.revision} | ({"variables": names} if names else {}),
        lambda stored: (
            is_rolled_back(stored._replace(set=stored.set.partition(".temporary")[0]))
            or is_rolled_back(stored)
        ),
        lambda _environment, _module, variable: names is None or variable in names,
        check,
        ("purged",),
    )
    attempt(world, write)


@step(weight=2)
def rotate_and_purge(world):
    secrets = [
        name
        for name, entry in world.now.entries.items()
        if stem_of(name.variable) in SECRET_STEMS and not {"expires_at", "file"} & entry.keys()
    ]
    if not secrets:
        return
    renamed = [name for name in secrets if name.variable not in SECRET_STEMS]
    secret = world.chance.choice(sorted(renamed or secrets))
    leaked, rotated = world.now.entries[secret]["value"], world.new_value("password")
    world.audiences[rotated] = {"lead", "batch-job", "shop", "bank"}
    rotation = Write(
        "admin",
        "PATCH",
        secret.path,
        {"variables": {secret.variable: {"value": rotated}}},
        lambda name: name == secret,
        lambda _environment, _module, variable: variable == secret.variable,
        query=AT_ONCE,
    )
    body = {"variables": [secret.variable], "keep_current": True}
    purge = Write(
        "admin", "POST", f"{secret.path}/purge", body, lambda _: False, lambda *_: False, query=AT_ONCE
    )
    if attempt(world, rotation) != "saved" or attempt(world, purge) != "saved":
        return
    holdings = [
        (then, name, entry.get("value")) for then in world.history for name, entry in then.entries.items()
    ]
    world.state(Purges).reached |= {
        value
        for _, name, value in holdings
        if (*name[:2], stem_of(name.variable)) == (*secret[:2], stem_of(secret.variable))
    } - {rotated}
    holders = [(then, name) for then, name, value in holdings if value == leaked]
    # A purge leaves a name that still serves the value, and the set that the value was copied from.
    if holders[0][1][:2] == secret[:2] and holders[-1][0] is not world.now:
        world.purged.add(leaked)
        for name, then in {name: then for then, name in holders}.items():
            world.admin.get(name.path, revision=then.revision, reveal=True)
