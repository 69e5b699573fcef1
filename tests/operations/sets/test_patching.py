from decimal import Decimal

import pytest

from tests.support.api import set_path
from tests.support.modules import variable

LONG = Decimal("3.14159265358979323846264338327950288419716939937510")
SUBNETS = [{"cidr": "10.0.0.0/24", "size": LONG}, {"cidr": "10.0.1.0/24", "size": 2}]
MODULE = (
    variable("subnets", "type = list(object({ cidr = string, size = number, note = optional(string) }))")
    + variable("loose", "default = {}")
    + variable("policy", "type = string", 'default = ""')
    + variable("keys", "type = map(string)", "sensitive = true", "default = {}")
)


@pytest.fixture(autouse=True)
def _stored(api):
    api.upload("net", MODULE).ok()
    api.environment("prod", uses={"net": "latest"}).ok()
    values = {"subnets": SUBNETS, "loose": {"text": "a", "count": 1, "a/b~": 1}, "keys": {"a": "hunter2"}}
    api.put_set("prod/main", values, {"policy": {"raw": '{"a": 1}'}}).ok()


def patch(api, name, *steps):
    return api.patch_set("prod/main", {name: {"patch": steps}})


def step(op, path, **content):
    return {"op": op, "path": path, **content}


def test_steps_apply_in_order_and_the_rest_keeps_every_digit(api):
    new = {"cidr": "10.0.9.0/24", "size": 9}

    answer = patch(
        api,
        "subnets",
        step("add", "/-", value=new),
        step("remove", "/1"),
        step("replace", "/1/size", value=LONG),
        step("add", "/1", value=new),
    ).ok()

    assert answer["variables"]["subnets"]["value"] == [SUBNETS[0], new, new | {"size": LONG}]


@pytest.mark.parametrize("form", ["hcl", "raw"])
def test_text_is_patched_too_and_every_view_shows_only_the_path(api, form):
    text = f'[{{ cidr = "10.0.0.0/24", size = {LONG} }}, {{ cidr = "10.0.1.0/24", size = 2 }}]'
    before = api.patch_set("prod/main", {"subnets": {form: text}}).ok()["revision"]

    answer = patch(api, "subnets", step("replace", "/1/cidr", raw="10.0.2.0/24")).ok()

    paths = [{"path": "subnets[1].cidr", "before": "10.0.1.0/24", "after": "10.0.2.0/24"}]
    assert answer["paths"] == {"prod/main": {"subnets": paths}}
    assert answer["impact"][0]["changes"][0]["paths"] == paths
    assert api.get("/audit")["items"][0]["changes"][0]["paths"] == paths
    assert api.items("/diff", module="net", **{"from": f"prod@{before}", "to": "prod"})[0]["paths"] == paths
    assert api.tfvars("prod", "net")["subnets"][0]["size"] == LONG


@pytest.mark.parametrize(
    ("name", "path", "text", "stored"),
    [
        ("subnets", "/0/note", "007", "007"),
        ("subnets", "/0/size", "7", 7),
        ("loose", "/text", "true", "true"),
        ("loose", "/count", "2", 2),
        ("loose", "/new", '["a"]', ["a"]),
        ("loose", "/new", "eu-west-1", "eu-west-1"),
    ],
)
def test_raw_text_is_read_by_the_parts_type_or_else_like_what_it_replaces(api, name, path, text, stored):
    value = patch(api, name, step("add", path, raw=text)).ok()["variables"][name]["value"]

    assert (value[0] if name == "subnets" else value)[path.rpartition("/")[2]] == stored


@pytest.mark.parametrize(
    ("name", "bad", "said"),
    [
        (
            "subnets",
            step("replace", "/2/cidr", value=""),
            "subnets[2] is past the end of the list. Its last index is 1",
        ),
        ("subnets", step("add", "/3", value={}), "subnets[3] is past the end"),
        ("subnets", step("remove", "/01"), "subnets is a list"),
        ("subnets", step("remove", "/-"), "subnets is a list"),
        (
            "subnets",
            step("add", "/0/cdir", value=""),
            'subnets[0].cdir is not an attribute of its declared type. Did you mean "cidr"?',
        ),
        ("subnets", step("add", "/0/cidr/x", value=""), "subnets[0].cidr is neither a list nor a map"),
        ("subnets", step("add", "/0", raw="{"), "<value>:1"),
        ("loose", step("replace", "/txt", value=""), 'loose.txt does not exist. Did you mean "text"?'),
        ("loose", step("add", "/a/b", value=""), "loose.a does not exist"),
        ("loose", step("remove", ""), "cannot be removed whole"),
        ("policy", step("add", "/a", value=2), "reads as a string"),
        ("absent", step("add", "/a", value=2), "absent has no value in prod/main"),
    ],
)
def test_a_step_that_does_not_fit_is_named_and_changes_nothing(api, name, bad, said):
    head = api.head_revision()

    assert said in patch(api, name, bad).refused(422, "invalid_entry")["detail"]
    assert api.head_revision() == head


@pytest.mark.parametrize("bad", [step("move", "/a"), step("add", "a", value=1), step("add", "/a")])
def test_a_malformed_step_is_refused(api, bad):
    patch(api, "loose", bad).refused(422, "invalid_request")


def test_a_member_that_the_operation_does_not_define_is_ignored(api):
    steps = (
        step("add", "/new", value=1, note="why"),
        step("add", "/other", value=2),
        step("remove", "/other", value=3),
    )

    value = patch(api, "loose", *steps).ok()["variables"]["loose"]["value"]

    assert (value["new"], "other" in value) == (1, False)


def test_a_key_is_escaped_as_in_a_json_pointer(api):
    assert "a/b~" not in patch(api, "loose", step("remove", "/a~1b~0")).ok()["variables"]["loose"]["value"]


def test_a_patch_cannot_grow_a_value_past_its_limit(api):
    half = "x" * 600_000
    patch(api, "loose", step("add", "/one", value=half)).ok()

    patch(api, "loose", step("add", "/two", value=half)).refused(422, "limit_exceeded")


def test_a_secrets_patch_needs_the_right_to_see_it(api):
    steps = [step("add", "/b", value="hunter3")]
    copy = {"copy_of": {"environment": "prod", "set": "main", "variable": "keys"}, "patch": steps}
    writer = api.as_role("writer")
    patch(writer, "keys", *steps).refused(403, "forbidden")
    writer.patch_set("prod/main", {"other": copy}).refused(403, "forbidden")

    assert (
        "hunter" not in patch(api.holding({"role": "writer"}, {"role": "resolver"}), "keys", *steps).ok().text
    )
    assert api.get(set_path("prod/main"), reveal=True)["variables"]["keys"]["value"] == {
        "a": "hunter2",
        "b": "hunter3",
    }
