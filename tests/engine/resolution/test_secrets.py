import pytest

from tests.support.resolving import codes, entry, find, flags, run, value_of, variable
from varstack.engine.diagnostics import Severity
from varstack.engine.resolution.inputs import EphemeralMode, HclContent, Inputs, Withheld

OMIT, INCLUDE, ONLY = EphemeralMode
TOKEN = variable("token", "ephemeral = true", rules=["length(var.token) > 3"])


def missing(resolution):
    return {each.variable for each in resolution.diagnostics if each.code == "missing_required"}


@pytest.mark.parametrize(("mode", "required"), [(OMIT, {"x"}), (INCLUDE, {"x", "token"}), (ONLY, {"token"})])
def test_the_mode_decides_what_is_required(mode, required):
    resolution = run(TOKEN + variable("x"), ephemeral=mode)

    assert missing(resolution) == required
    assert not resolution.variables["token"].value.is_known
    assert find(resolution.diagnostics, "deferred").variable == "token"


@pytest.mark.parametrize("mode", EphemeralMode)
def test_an_ephemeral_value_that_is_sent_is_checked_in_every_mode(mode):
    assert codes(run(TOKEN, inputs=flags("token=abc"), ephemeral=mode).diagnostics) == {"validation_failed"}


def test_the_default_of_a_variable_that_is_left_to_the_pipeline_fails_no_rule():
    module = (
        variable("token", "ephemeral = true", "default = null", rules=["length(var.token) > 3"])
        + "locals { signed_in = var.token != null }\n"
        + variable("auth", "default = true", rules=["!var.auth || local.signed_in"])
    )

    omitted, included = run(module), run(module, ephemeral=INCLUDE)

    assert {(each.variable, each.code) for each in omitted.diagnostics} == {
        ("token", "deferred"),
        ("auth", "deferred"),
    }
    assert value_of(omitted, "token") is None
    assert not included.valid


def test_a_fault_beside_such_a_default_still_counts():
    module = (
        variable("token", "ephemeral = true", "default = null")
        + "locals { both = { token = var.token, most = 5 } }\n"
        + variable("x", "default = 9", rules=["var.x <= local.both.most"])
    )

    assert find(run(module).diagnostics, "validation_failed").variable == "x"


@pytest.mark.parametrize("mode", EphemeralMode)
def test_a_stored_ephemeral_value_is_never_served_and_an_error_where_it_would_have_won(mode):
    stored = entry("token", "hunter2")

    resolution = run(TOKEN, stored, ephemeral=mode, inputs=Inputs(env_vars={"TF_VAR_token": "lower"}))

    found = find(resolution.diagnostics, "ephemeral_value_stored")
    assert (found.severity, found.source) == (Severity.ERROR, stored.source)
    assert [each.assignment is stored for each in resolution.variables["token"].stack] == [False]


def test_a_stored_ephemeral_value_that_would_have_lost_is_a_warning():
    resolution = run(TOKEN, entry("token", "hunter2"), inputs=flags("token=fresh"))

    assert find(resolution.diagnostics, "ephemeral_value_stored").severity is Severity.WARNING
    assert (resolution.valid, value_of(resolution, "token")) == (True, "fresh")


def test_a_stored_ephemeral_value_alone_assigns_nothing():
    resolution = run(TOKEN, entry("token", "hunter2"))

    assert (resolution.assigned, resolution.variables["token"].stack) == (frozenset(), ())


def test_an_ephemeral_variable_may_take_a_secret_by_reference():
    resolution = run(TOKEN, entry("token", "hunter2", by_reference=True), ephemeral=INCLUDE)

    assert (resolution.diagnostics, value_of(resolution, "token")) == ((), "hunter2")


def test_a_withheld_value_is_concealed_satisfies_a_requirement_and_defers_its_rules():
    resolution = run(variable("x", "type = number", rules=["var.x > 0"]), entry("x", Withheld()))

    value = resolution.variables["x"].value
    assert (value.is_known, value.concealed, codes(resolution.diagnostics)) == (False, True, {"deferred"})


def test_a_flag_in_the_store_conceals_every_value_of_the_name_and_changes_no_verdict():
    module = (
        variable("x", 'default = "d"')
        + 'locals { a = length(var.x) }\noutput "o" { value = issensitive(var.x) }'
    )

    resolution = run(module, entry("x", "old", sensitive=True), inputs=flags("x=new"), preview=True)

    resolved = resolution.variables["x"]
    assert all(each.value.concealed for each in (resolved, *resolved.stack))
    assert resolution.locals["a"].concealed
    assert (resolution.diagnostics, resolution.outputs["o"].truth) == ((), False)


FAULTS = [
    (["type = map(number)"], {"hunter2": "hunter2"}, []),
    (["type = object({ hunter = optional(number) })"], {"hunter2": 1}, []),
    (["type = any"], HclContent("{ a = 1 }.hunter2"), []),
    (["type = string"], "hunter2", [('var.x == ""', '"Got ${var.x}."')]),
    (["type = string"], "hunter2", ["tonumber(var.x) > 0"]),
    (["type = string"], "hunter2", ["{ a = true }[var.x]"]),
    (["type = string"], "hunter2", ["var.x"]),
    (["type = any"], {"hunter2": {}}, ["alltrue([for k, v in var.x : tobool(k)])"]),
    (["type = any"], {"hunter2": {}}, [("var.x == 1", "var.x")]),
    (["type = any"], {"hunter2": 1}, [("var.x == 1", "keys(var.x)[0]")]),
]


@pytest.mark.parametrize(("arguments", "content", "rules"), FAULTS)
@pytest.mark.parametrize("why", ["sensitive = true", "ephemeral = true", "flagged"])
def test_no_diagnostic_quotes_a_concealed_value_or_its_keys(arguments, content, rules, why):
    flagged = why == "flagged"
    module = variable("x", *arguments, "" if flagged else why, rules=rules)
    stored = entry("x", content, sensitive=flagged, by_reference="ephemeral" in why)

    resolution = run(module, stored, preview=True)

    assert any(each.severity is not Severity.INFO for each in resolution.diagnostics)
    assert "hunter2" not in repr(resolution)


@pytest.mark.parametrize(("may_reveal", "shown"), [(True, True), (False, False)])
def test_nonsensitive_shows_a_message_only_to_one_who_may_reveal(may_reveal, shown):
    module = variable("x", "sensitive = true", rules=[('var.x == ""', '"Got ${nonsensitive(var.x)}."')])

    failed = find(run(module, entry("x", "hunter2"), may_reveal=may_reveal).diagnostics, "validation_failed")

    assert ("hunter2" in failed.detail) is shown
