"""A draft's effects, with and without what earlier checks have cached."""

from decimal import Decimal

import pytest

from tests.support.resolving import variable
from tests.support.states import MemoryState, environment, variable_set
from varstack.engine.resolution import conditions
from varstack.engine.resolution.inputs import Options
from varstack.model.changes.impact import ImpactCheck

MODULE = (
    variable("own", rules=["var.own > 0"])
    + variable("shared", rules=["var.shared > 0", "var.shared + var.own < 10"])
    + variable("apart", "default = 1", rules=["var.apart > 0"])
)


class Known:
    def __init__(self):
        self.valid = {}

    def last_valid(self, name, module):
        return self.valid.get((name, module))

    def put_valid(self, name, fingerprint):
        self.valid[name, fingerprint.version.module] = fingerprint


def company(**values):
    users = [environment(name, "global", uses=["app"]) for name in values]
    sets = [variable_set(f"{name}/main", own) for name, own in values.items()]
    return MemoryState(
        {"app": MODULE}, [environment("global"), *users], [variable_set("global/main", {"shared": 1}), *sets]
    )


def effects(state, shared, known):
    check = ImpactCheck(state.draft("global/main", {"shared": shared}), Options(), known=known)
    impact = check.impact(state.all_environments())
    return {
        effect.environment: (effect.valid, [error.code for error in effect.blocking])
        for effect in impact.effects
    }


@pytest.mark.parametrize("is_warm", [False, True])
def test_only_a_new_error_blocks_but_any_error_makes_a_pair_invalid(is_warm):
    known = Known()
    state = company(
        fine={"own": 1},
        breaks={"own": 8},
        old={"own": 1, "apart": 0},
        read={"own": -1},
        beaten={"own": 1, "shared": 2},
    )
    if is_warm:
        effects(state, Decimal("1.5"), known)

    assert effects(state, 2, known) == {
        "fine": (True, []),
        "breaks": (False, ["validation_failed"]),
        "old": (False, []),
        "read": (False, []),
    }


def test_a_write_that_mends_the_only_error_makes_the_pair_valid():
    assert effects(company(a={"own": 9}), Decimal("0.5"), Known()) == {"a": (True, [])}


def test_a_valid_pair_has_only_the_rule_evaluated_that_reads_both_values(monkeypatch):
    known, state = Known(), company(**{f"e{number}": {"own": number} for number in range(1, 7)})
    effects(state, 2, known)
    evaluated, evaluate = [], conditions.evaluate
    monkeypatch.setattr(conditions, "evaluate", lambda *given: evaluated.append(given) or evaluate(*given))

    assert len(effects(state, 3, known)) == 6
    # The shared variable's own rule is evaluated once for all.
    assert len(evaluated) == 6 + 1
