"""An expression's result is as secret as what it read, and is no way to learn a secret."""

import pytest

from tests.support.outputs import changes_of, publish, served, store

SECRET = {"value": "hunter2", "sensitive": True}


@pytest.fixture
def database():
    return "sqlite"


@pytest.mark.parametrize(
    "text", ['"db:${var.pin}"', "nonsensitive(var.pin)", "length([var.pin])", "var.between"]
)
def test_what_reads_a_secret_is_redacted(api, text):
    answer = store(api, name=text, pin=SECRET, between="upper(var.pin)").ok()
    report = api.resolve("prod", "web").ok()
    assert report["variables"]["name"]["redacted"]
    assert "hunter2" not in (answer.text + report.text).lower()
    assert "name" in served(api)
    assert api.items("/audit/reads", variable="pin", revealed=True)


def test_a_rotation_changes_what_is_computed_from_the_secret_even_if_it_is_equal(api):
    store(api, name="length(var.pin)", pin=SECRET).ok()
    assert changes_of(store(api, pin=SECRET)) == {"prod/web": ["name"]}


def test_the_text_of_a_sensitive_expression_is_never_shown(api):
    answer = store(api, password='"hunter2-${var.size}"').ok()
    failed = store(api, password='tonumber("hunter2${var.size}")').refused(422, "would_break")
    assert "hunter2" not in answer.text + failed.text + api.resolve("prod", "web").text
    assert served(api) == {"password": "hunter2-1"}


def test_a_writer_who_may_not_see_a_secret_may_not_read_it_through_an_expression(api):
    store(api, pin=SECRET, between="var.pin").ok()
    publish(api, key={"value": "k", "sensitive": True}).ok()
    writer = api.holding({"role": "writer"}, {"role": "resolver", "environments": ["staging"]})
    for place, text in [
        ("prod/main", "var.between"),
        ("global/main", "var.pin"),
        ("prod/main", "output.network.key"),
    ]:
        store(writer, place, name=text).refused(403, "forbidden")
    store(writer, name="var.size").ok()


def test_a_readers_preview_learns_nothing_of_a_secret(api):
    store(api, pin=SECRET).ok()
    publish(api, key={"value": "hunter2", "sensitive": True}).ok()
    reader = api.as_role("reader")
    for name in ("var.pin", "output.network.key"):
        right, wrong = (
            store(reader, options={"dry_run": True}, size=f'{name} == "{guess}" ? 1 : 500').ok()["impact"][0]
            for guess in ("hunter2", "other")
        )
        assert (right["valid"], right["diagnostics"] and 1) == (wrong["valid"], wrong["diagnostics"] and 1)


def test_an_answer_that_was_computed_from_a_purged_value_is_gone(api):
    revision = store(api, name="var.pin", pin=SECRET).ok()["revision"]
    store(api, pin={"value": "new"}).ok()
    api.post("/environments/prod/sets/main/purge", {"variables": ["pin"], "keep_current": True}).ok()
    api.tfvars("prod", "web", revision=revision).refused(410, "purged")
    assert served(api) == {"name": "new"}


def test_an_ephemeral_variable_can_be_computed_from_another(api):
    store(api, header='"Bearer ${var.session}"').ok()
    given = {"values": {"session": "abc"}}
    assert api.tfvars("prod", "web", given).ok().json == {}
    assert api.tfvars("prod", "web", given, ephemeral="only").ok()["header"] == "Bearer abc"
    assert served(api, ephemeral="only") == {"header": "Bearer "}


def test_a_reference_that_only_an_expression_reads_is_fetched(api, vault):
    api.put("/secret-stores/main", vault.store()).ok()
    reference = {"secret_ref": {"store": "main", "path": "prod/db", "key": "password"}}
    store(api, name='"db:${var.pin}"', pin=reference).ok()
    assert served(api) == {"name": "db:second-secret"}
    assert served(api, module="network") == {}


def test_an_output_that_holds_a_stored_secret_is_sensitive_though_terraform_says_otherwise(api):
    store(api, name="var.pin", pin=SECRET).ok()
    answer = publish(api, "prod", "web", url={"value": "https://hunter2", "sensitive": False}).ok()
    assert (answer["outputs"]["url"]["sensitive"], "hunter2" in answer.text) == (True, False)


@pytest.mark.parametrize(("variable", "warned"), [("name", True), ("password", False)])
def test_a_secret_that_terraform_would_print_is_warned_of(api, variable, warned):
    store(api, pin=SECRET, **{variable: '"db:${var.pin}"'}).ok()
    codes = [diagnostic["code"] for diagnostic in api.resolve("prod", "web")["diagnostics"]]
    assert ("secret_exposed" in codes) == warned


def test_an_unknown_expression_that_moves_to_another_set_changes_no_value(api):
    store(api, vpc_id="output.network.vpc_id").ok()
    assert changes_of(store(api, "prod/higher", {"rank": 1}, vpc_id="output.network.vpc_id")) == {}
