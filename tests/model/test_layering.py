"""The order of an environment's ancestors, and of their sets."""

import pytest

from tests.support.states import MemoryState, environment, variable_set
from varstack.engine.diagnostics import Tier
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.model.environments.inheritance import check_inheritance, lineage
from varstack.model.refusals import RefusalError
from varstack.model.sets.layering import Layers, layers

DIAMOND = [environment("top"), environment("a", "top"), environment("b", "top"), environment("end", "a", "b")]


def state_with(settings):
    return MemoryState({}, DIAMOND, [variable_set(place, {}, **given) for place, given in settings.items()])


def test_an_ancestor_that_is_reached_twice_keeps_its_first_place():
    assert lineage(state_with({}), "end") == ["top", "a", "b", "end"]


def test_the_descendant_wins_but_for_enforced_sets():
    lowest_first = {
        "end/default": {"tier": Tier.FALLBACK},
        "top/main": {"rank": 9},
        "end/z": {},
        "end/a": {"rank": 1},
        "end/rule": {"tier": Tier.ENFORCED},
        "top/rule": {"tier": Tier.ENFORCED},
    }
    state = state_with(dict(sorted(lowest_first.items())) | {"top/private": {"inheritable": False}})

    assert list(map(str, layers(state, "end"))) == list(lowest_first)


def test_a_set_applies_to_the_modules_that_it_names_or_matches():
    state = state_with({"top/a": {"modules": ("w*",)}, "top/b": {}, "top/c": {"modules": ("web", "db")}})
    applying = {name: [own.name for own in Layers(state, "end").applying_to(name)] for name in ("web", "dns")}

    assert applying == {"web": ["a", "b", "c"], "dns": ["b"]}


def test_a_cycle_is_refused_with_its_path():
    state = MemoryState({}, [environment("a", "b"), environment("b", "a")], [])

    with pytest.raises(RefusalError) as refused:
        check_inheritance(state, ["a"], [], DEFAULT_LIMITS)
    assert "a -> b -> a" in refused.value.detail
