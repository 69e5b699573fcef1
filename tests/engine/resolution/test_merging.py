from tests.support.resolving import codes, entry, find, run, value_of, variable
from varstack.engine.resolution.inputs import HclContent, Inputs, Withheld

TAGS = variable("x", "type = map(string)", 'default = { owner = "ops" }')
DATABASE = variable(
    "x",
    "type = object({",
    "engine = string",
    "disk = object({ size = optional(number, 10), fast = optional(bool, false) })",
    "})",
)


def origins(resolution):
    return {".".join(path): source.name for path, source in resolution.variables["x"].key_sources.items()}


def test_a_chain_of_merges_reaches_the_default_and_gives_each_key_its_source():
    resolution = run(
        TAGS,
        entry("x", {"team": "a", "stage": "dev"}, "global", merge=True),
        entry("x", {"stage": "prod"}, "prod", merge=True),
    )

    assert value_of(resolution) == {"owner": "ops", "stage": "prod", "team": "a"}
    assert origins(resolution) == {"owner": "main.tf", "stage": "prod", "team": "global"}
    assert resolution.variables["x"].contributors == 3


def test_a_merge_stops_at_the_first_value_that_does_not_merge():
    resolution = run(TAGS, entry("x", {"team": "a"}), entry("x", {"stage": "prod"}, merge=True))

    assert value_of(resolution) == {"stage": "prod", "team": "a"}
    assert resolution.variables["x"].contributors == 2


def test_a_value_above_a_merge_wins_whole():
    resolution = run(
        TAGS, entry("x", {"team": "a"}, merge=True), inputs=Inputs(values={"x": {"stage": "prod"}})
    )

    assert (value_of(resolution), origins(resolution)) == ({"stage": "prod"}, {})


def test_an_enforced_entry_merges_over_what_the_request_sends():
    inputs = Inputs(env_vars={"TF_VAR_x": '{ team = "a", audited = "no" }'})

    resolution = run(TAGS, inputs=inputs, enforced=[entry("x", {"audited": "yes"}, merge=True)])

    assert value_of(resolution) == {"audited": "yes", "team": "a"}


def test_a_partial_object_merges_over_a_whole_one_and_optional_defaults_mask_nothing():
    whole, partial = (
        entry("x", {"engine": "pg", "disk": {"size": 50}}, "base"),
        entry("x", {"disk": {"fast": True}}, "top", merge=True),
    )

    resolution = run(DATABASE, whole, partial)

    assert value_of(resolution) == {"engine": "pg", "disk": {"size": 50, "fast": True}}
    assert (origins(resolution), resolution.diagnostics) == (
        {"engine": "base", "disk.size": "base", "disk.fast": "top"},
        (),
    )


def test_a_key_that_only_the_type_fills_in_comes_from_the_declaration():
    resolution = run(DATABASE, entry("x", {"engine": "pg"}), entry("x", {"disk": {"size": None}}, merge=True))

    assert origins(resolution) == {"engine": "main", "disk.size": "main.tf", "disk.fast": "main.tf"}


def test_a_list_or_a_null_replaces_what_is_beneath_it():
    beneath = entry("x", {"list": [1, 2], "gone": {"a": 1}, "grown": 1})

    resolution = run(
        variable("x"), beneath, entry("x", {"list": [3], "gone": None, "grown": {"a": 1}}, merge=True)
    )

    assert value_of(resolution) == {"list": [3], "gone": None, "grown": {"a": 1}}


def test_a_merge_with_no_map_on_either_side_wins_whole():
    assert value_of(run(variable("x"), entry("x", {"a": 1}), entry("x", [1], merge=True))) == [1]
    assert value_of(run(TAGS, entry("x", None), entry("x", {"a": "b"}, merge=True))) == {"a": "b"}
    assert value_of(run(variable("x"), entry("x", {"a": 1}, merge=True))) == {"a": 1}


def test_a_null_beneath_stands_for_the_default_where_nullable_is_false():
    module = variable("x", "nullable = false", "default = { a = 1 }")

    assert value_of(run(module, entry("x", None), entry("x", {"b": 2}, merge=True))) == {"a": 1, "b": 2}


def test_a_fault_is_blamed_on_the_layer_that_brought_it():
    resolution = run(
        TAGS, entry("x", {"bad": [], "mended": []}, "base"), entry("x", {"mended": "a"}, "top", merge=True)
    )

    assert [(each.path, each.source.name) for each in resolution.diagnostics] == [('x["bad"]', "base")]


def test_a_value_beneath_that_cannot_be_read_is_an_error():
    resolution = run(TAGS, entry("x", HclContent("{"), "base"), entry("x", {}, merge=True))

    assert find(resolution.diagnostics, "syntax_error").source.name == "base"


def test_a_merge_over_a_withheld_value_is_unknown_and_not_called_partial():
    resolution = run(DATABASE, entry("x", Withheld()), entry("x", {"engine": "pg"}, merge=True))

    assert (resolution.variables["x"].value.is_known, codes(resolution.diagnostics)) == (False, set())


def test_a_merge_over_a_sensitive_value_is_concealed():
    resolution = run(TAGS, entry("x", {"a": "hunter2"}, sensitive=True), entry("x", {"b": "c"}, merge=True))

    assert resolution.variables["x"].value.concealed
    assert "'a'" not in repr(resolution)
