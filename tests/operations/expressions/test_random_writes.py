"""A write's check evaluates only what its names reach. It must agree with resolving the pair whole."""

import random

import pytest

from tests.support.api import set_path
from tests.support.outputs import WEB, publish, status_of, store

NAMES = ("size", "name", "a", "b", "c")
PLACES = ("global/main", "staging/main", "pr-1/main", "prod/main")
ENVIRONMENTS = ("pr-1", "prod", "staging")


@pytest.fixture
def database():
    return "sqlite"


def final_values(api):
    """A module that is sent with the request is resolved whole, with no work reused."""
    reports = {
        name: api.resolve(name, "web", module_files={"main.tf": WEB}, preview=False).json
        for name in ENVIRONMENTS
    }
    return {
        name: (report["valid"], {key: one.get("value") for key, one in report["variables"].items()})
        for name, report in reports.items()
    }


def any_entry(chance):
    one, other = (f"var.{name}" for name in chance.sample(NAMES, 2))
    literal = {"value": chance.choice([1, 7, 60])}
    texts = [one, f"{one} + {other}", f"length(environment.name) + {one}", "output.network.peer"]
    return chance.choice([literal, literal, None, *texts])


def test_an_impact_lists_just_the_values_that_change_and_no_saved_write_breaks_a_pair(api):
    chance = random.Random(26)
    store(api, "global/main", **{name: {"value": 1} for name in NAMES}).ok()
    for place in PLACES[1:]:
        store(api, place).ok()
    for environment in ("prod", "staging"):
        publish(api, environment, peer=1).ok()
    before, saved = final_values(api), 0
    for _ in range(120):
        place, entries = chance.choice(PLACES), {chance.choice(NAMES): any_entry(chance)}
        answer = store(api, place, **entries)
        if answer.status != 200:
            revision = store(api, place, options={"force": True}, **entries).ok()["revision"]
            assert not all(valid for valid, _ in final_values(api).values()), (place, entries)
            assert not all(status_of(api, name)["valid"] for name in ENVIRONMENTS)
            api.post(f"{set_path(place)}/rollback", {"revision": revision - 1}).ok()
            continue
        after, saved = final_values(api), saved + 1
        shown = {
            (effect["environment"], change["variable"])
            for effect in answer["impact"]
            for change in effect["changes"]
        }
        changed = {
            (name, key)
            for name in ENVIRONMENTS
            for key, value in after[name][1].items()
            if value != before[name][1][key]
        }
        assert (shown, all(valid for valid, _ in after.values())) == (changed, True), (place, entries)
        before = after
    assert saved > 50
