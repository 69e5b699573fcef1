from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.resolving import entry, flags, load, rule, variable
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.resolution import conditions
from varstack.engine.resolution.inputs import (
    NO_INPUTS,
    EphemeralMode,
    HclContent,
    Inputs,
    Options,
    Stored,
    Var,
    Withheld,
)
from varstack.engine.resolution.resolver import resolve
from varstack.engine.values.json import encode_json

TEXT = (
    variable(
        "high", "type = number", "default = 5", rules=[("var.high >= local.twice", '"Under ${local.twice}."')]
    )
    + variable("low", "type = number", "default = 1", "nullable = false", rules=["var.low >= 0"])
    + variable("tags", "type = map(number)", "default = { a = 1 }", 'deprecated = "Old."')
    + variable("name", rules=["var.name != var.high && var.token != 0"])
    + variable("token", "ephemeral = true", "default = 0")
    + variable("secret", "sensitive = true", "default = 1")
    + "locals {\ntwice = var.low * 2\nsum = local.twice + var.high + length(var.tags)\n}\n"
    + f'output "sum" {{\nvalue = local.sum\n{rule("precondition", "local.sum < 12")}}}\n'
    + f'check "c" {{\n{rule("assert", "var.secret != var.high")}}}\n'
    + 'resource "a" "b" { count = var.high - 2 }\n'
)
MODULE = load(TEXT)
NAMES = st.sampled_from([*MODULE.variables, "ghost"])
CONTENTS = st.sampled_from([-1, 0, 1, 3, 9, None, "a", {"b": 2}, {"a": "x"}, HclContent("{"), Withheld()])
SELDOM = st.sampled_from([False, False, False, True])
ENTRIES = st.builds(entry, NAMES, CONTENTS, sensitive=SELDOM, merge=st.booleans(), by_reference=SELDOM)
INPUTS = st.builds(
    Inputs,
    env_vars=st.dictionaries(NAMES.map("TF_VAR_{}".format), st.sampled_from(["2", "{ c = 3 }"]), max_size=1),
    args=st.lists(st.builds("{}={}".format, NAMES, st.integers(-1, 9)).map(Var), max_size=2).map(tuple),
)
OPTIONS = st.builds(Options, st.sampled_from(EphemeralMode), st.booleans(), st.booleans())


@pytest.fixture
def judged(monkeypatch):
    """The expressions of rules, as they are evaluated."""
    seen, evaluate = [], conditions.evaluate
    monkeypatch.setattr(
        conditions, "evaluate", lambda node, scope: seen.append(node) or evaluate(node, scope)
    )
    return seen


def picture(resolution):
    """All that a caller can see of a resolution."""

    def show(value):
        return value.type, value.deep_marks, encode_json(value) if value.is_wholly_known else None

    variables = [
        (
            name,
            show(each.value),
            [(one.source, show(one.value)) for one in each.stack],
            each.contributors,
            dict(each.key_sources),
        )
        for name, each in resolution.variables.items()
    ]
    previewed = [
        (name, show(value))
        for group in (resolution.locals, resolution.outputs)
        for name, value in group.items()
    ]
    return variables, previewed, resolution.assigned, resolution.unused, resolution.diagnostics


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.lists(ENTRIES, min_size=1, max_size=8), INPUTS, OPTIONS, st.data())
def test_a_baseline_changes_nothing_and_is_not_changed(pool, inputs, options, draws):
    tier = st.lists(st.sampled_from(pool), max_size=4, unique=True).map(tuple)
    before, after = (draws.draw(st.builds(Stored, tier, tier, tier)) for _ in range(2))
    baseline = resolve(MODULE, before, NO_INPUTS, options)
    untouched = picture(baseline)

    for stored in (after, before):
        assert picture(resolve(MODULE, stored, inputs, options, baseline)) == picture(
            resolve(MODULE, stored, inputs, options)
        )
    assert picture(baseline) == picture(resolve(MODULE, before, NO_INPUTS, options, baseline)) == untouched


def test_untouched_variables_and_candidates_are_the_very_same():
    stored = Stored(normal=(entry("name", "a"), entry("high", 7)))
    baseline = resolve(MODULE, stored, NO_INPUTS, Options())

    resolution = resolve(MODULE, stored, flags("high=8"), Options(), baseline)

    assert [name for name, each in resolution.variables.items() if each is not baseline.variables[name]] == [
        "high"
    ]
    assert resolution.variables["high"].stack[1] is baseline.variables["high"].stack[0]


def test_only_the_rules_that_read_a_change_are_judged_again(judged):
    module = load(
        variable("a", "default = 1", rules=["var.a > 0"])
        + "locals { a = var.a }\n"
        + variable("b", "default = 9", rules=["var.b > local.a"])
        + variable("c", "default = 1", rules=["var.c > 0"])
        + variable("d", "default = 1", rules=["var.d < var.b"])
    )
    baseline = resolve(module, Stored(), NO_INPUTS, Options())
    judged.clear()

    resolve(module, Stored(), flags("a=2"), Options(), baseline)

    assert judged == [module.variables[name].validations[0].condition for name in "ab"]


def test_a_baseline_of_another_module_or_other_options_is_ignored():
    baseline = resolve(MODULE, Stored(), NO_INPUTS, Options())

    assert list(resolve(load(variable("x")), Stored(), NO_INPUTS, Options(), baseline).variables) == ["x"]
    assert resolve(MODULE, Stored(), NO_INPUTS, Options(preview=True), baseline).locals


def test_a_baseline_that_ran_out_of_budget_is_ignored():
    options = Options(limits=replace(DEFAULT_LIMITS, evaluation_steps=300))
    name = entry("name", "a")
    spent = resolve(MODULE, Stored(normal=(entry("high", list(range(400))), name)), NO_INPUTS, options)

    assert not spent.valid
    assert resolve(MODULE, Stored(normal=(name,)), NO_INPUTS, options, spent).valid


@pytest.mark.parametrize("now", ["plantimestamp()", 'templatefile("now.tftpl", {})'])
def test_a_rule_that_reads_the_clock_is_always_judged_again(now, judged):
    main = variable("x", 'default = "2000-01-01T00:00:00Z"', rules=[f"timecmp(var.x, {now}) < 0"])
    module = load({"main.tf": main, "now.tftpl": "${plantimestamp()}"})
    baseline = resolve(module, Stored(), NO_INPUTS, Options())
    judged.clear()

    resolve(module, Stored(), NO_INPUTS, Options(), baseline)

    assert module.reads_clock(preview=False)
    assert judged == [module.variables["x"].validations[0].condition]


def test_a_clock_that_no_validation_reads_matters_only_to_a_preview():
    module = load("locals { now = plantimestamp() }")

    assert (module.reads_clock(preview=False), module.reads_clock(preview=True)) == (False, True)
