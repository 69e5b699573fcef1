"""Lasting and temporary values that people write, and the passing of time."""

from datetime import timedelta

from tests.stateful.modules import DEFAULTS, SECRET_STEMS
from tests.stateful.observation import differing
from tests.stateful.registry import setup, step
from tests.stateful.writing import Write, attempt

PLACEMENT_REFUSALS = ("ambiguous_placement", "no_effect")
# The two names of the module's rule are drawn more often, so that they meet.
STEMS = [*DEFAULTS, "size", "most"]


def audience(environment, module=None):
    """Who may see a secret of this environment, which is for one module or for all."""
    callers = {"lead"} | {name for name in ("shop", "bank") if module in (None, f"{name}.dns")}
    is_for_job = environment in ("global", "staging") and module in (None, "batch")
    return callers | ({"batch-job"} if is_for_job else set())


@setup
def store_first_values(world):
    def entries(environment, module, *stems):
        variables = {stem: {"value": world.new_value(stem)} for stem in stems}
        for stem in {*stems} & {*SECRET_STEMS}:
            variables[stem]["sensitive"] = True
            world.audiences[variables[stem]["value"]] = audience(environment, module)
        return {"variables": variables}

    sets = {"global/main": entries("global", None, "key"), "eu/main": entries("eu", None, "note")}
    for name in ("staging", "prod"):
        sets[f"{name}/main"] = entries(name, None, "password", "note")
        sets[f"{name}/web"] = entries(name, "web", "password", "svc") | {"modules": ["web"], "rank": 1}
    world.admin.post("/changes", {"sets": sets}).ok()


class RecentTargets(list):
    """The environment, module and stem of each write by hand so far."""


class Target:
    """A variable to write, as some module now names it, with what a user might say of its place."""

    def __init__(self, world, stem=None):
        chance, self._now, recent = world.chance, world.now, world.state(RecentTargets)
        environment = chance.choices(["staging", "prod", "global", "eu"], [6, 3, 1, 2])[0]
        module = chance.choice(sorted(self._now.environments["prod"]["uses"]))
        drawn = environment, module, stem or chance.choice(STEMS)
        # Faults lie where two writes meet, so many go where one went lately.
        alike = [place for place in recent[-3:] if stem in (None, place[2])]
        recent.append(chance.choice(alike) if alike and chance.random() < 0.4 else drawn)
        self.environment, module, self.stem = recent[-1]
        self.variable = self._now.name_of(("prod", module), self.stem)
        self.fields = chance.choice([{}, {"module": module}, {"module": module}, {"set": "main"}])
        self.pairs = [
            pair
            for pair in self._now.reports
            if pair[0] == self.environment
            and self.fields.get("module") in (None, pair[1])
            and self.variable in self._now.values(pair)
        ]

    @property
    def must_take_effect(self):
        """A write that names its set may lose."""
        return bool(self.pairs) and "set" not in self.fields

    def write(self, entry, check, author="writer", only_module=None, **query):
        def may_change(environment, module, variable):
            return variable == self.variable and only_module in (None, module) and reaches(environment)

        def reaches(environment):
            # A proposal may be saved after prod has taken `eu` as a parent.
            return self.environment in (environment, "global", "eu" if environment == "prod" else None)

        return Write(
            author,
            "PATCH",
            f"/environments/{self.environment}/values",
            {"variables": {self.variable: entry}, **self.fields},
            lambda name: (name.environment, name.variable) == (self.environment, self.variable),
            may_change,
            check,
            PLACEMENT_REFUSALS,
            query,
        )


def lasting(observation):
    return {name: value for name, (value, end) in observation.contents.items() if end is None}


def temporary(observation):
    return {name: content for name, content in observation.contents.items() if content[1]}


def an_end(world):
    """Time passes by whole hours, so no end is close to a request."""
    return (world.time + timedelta(hours=world.chance.choice([0.5, 1.5, 3.5]))).isoformat()


@step(weight=9)
def set_a_value(world):
    target = Target(world)
    entry = {"value": (value := world.new_value(target.stem))}
    if target.stem in SECRET_STEMS:
        entry["sensitive"] = True
        world.audiences[value] = audience(target.environment)

    def check(before, after):
        assert value in lasting(after).values(), "it was not stored to last"
        if target.must_take_effect:
            beneath = [after.expected(pair, target.variable, lasting_only=True) for pair in target.pairs]
            assert value in beneath, "it was saved and has no effect"

    consent = {"override": True} if world.chance.random() < 0.3 else {}
    attempt(world, target.write(entry, check, **consent))


@step(weight=3)
def unset_a_value(world):
    """It removes a lasting value, or ends a temporary one early."""
    name = world.chance.choice(sorted(world.now.entries))
    ends_early = name in temporary(world.now)

    def check(before, after):
        assert after.entries.keys() < before.entries.keys(), "nothing was removed"
        assert not ends_early or lasting(after) == lasting(before), "a lasting value went too"

    write = Write(
        "writer",
        "PATCH",
        f"/environments/{name.environment}/values",
        {"variables": {name.variable: None}, "set": name.set},
        lambda other: other[::2] == name[::2],
        lambda _environment, _module, variable: variable == name.variable,
        check,
    )
    attempt(world, write)


@step(weight=8)
def set_for_a_time(world):
    target = Target(world)
    module, variable = target.fields.get("module"), target.variable
    entry = {"value": (value := world.new_value(target.stem)), "expires_at": an_end(world)}
    if target.stem in SECRET_STEMS:
        world.audiences[value] = audience(target.environment, module)
        covered = [world.now.stack(pair, variable)[-1:] for pair in target.pairs]
        # Over a secret it needs no flag.
        if not (covered and all(top and top[0]["sensitive"] for top in covered)):
            entry["sensitive"] = True

    def check(before, after):
        assert lasting(after) == lasting(before), "a temporary value cost a lasting one"
        if target.must_take_effect:
            assert value in [after.values(pair)[variable] for pair in target.pairs], "it has no effect"

    attempt(world, target.write(entry, check, only_module=module))


@step(weight=3)
def set_a_part_for_a_time(world):
    target, key, value = Target(world, "svc"), world.chance.choice(["max", "memory"]), world.number()
    entry = {"patch": [{"op": "add", "path": f"/{key}", "value": value}], "expires_at": an_end(world)}

    def check(before, after):
        assert lasting(after) == lasting(before), "a temporary value cost a lasting one"
        for name in differing(before.contents, after.contents):
            assert after.entries[name].get("patch") == entry["patch"], "it covers more than its path"
        if target.must_take_effect:
            assert any(
                after.values(pair)[target.variable] == before.values(pair)[target.variable] | {key: value}
                for pair in target.pairs
            ), "it has no effect"

    attempt(world, target.write(entry, check, only_module=target.fields.get("module")))


@step(weight=2)
def set_beneath_a_temporary_value(world):
    """The lasting size may break the rule, which would show only once the temporary one has ended."""
    target = Target(world, "size")
    for entry in ({"value": 1, "expires_at": an_end(world)}, {"value": world.chance.randint(5, 30)}):
        attempt(world, target.write(entry, lambda before, after: None))


@step(weight=4)
def let_time_pass(world):
    before, hour = world.now, timedelta(hours=1)
    world.time += hour
    world.clock.shift(hour)
    after = world.observe("expiry")
    remaining = {name: (value, end) for name, (value, end) in before.contents.items() if world.is_before(end)}
    assert after.contents == remaining, f"wrongly kept or ended: {differing(after.contents, remaining)}"
    world.tally[world.step] += after is not before
