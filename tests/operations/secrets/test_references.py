import pytest

from tests.support.vault import ROOT_TOKEN


def test_a_secret_is_read_for_each_fetch_and_its_version_logged(team, vault, refer, database):
    path = f"prod/turning-{database}"
    vault.put(path, password="one")
    refer(path=path).ok()

    assert team.tfvars("prod", "app")["password"] == "one"
    vault.put(path, password="two")
    assert team.tfvars("prod", "app")["password"] == "two"

    reads = team.items("/audit/reads", variable="password")
    assert [(read["variables"]["password"]["secret_version"], read["revealed"]) for read in reads] == [
        (2, True),
        (1, True),
    ]


def test_a_version_can_be_pinned_and_a_string_is_read_by_the_declared_type(team, refer):
    for written in (refer(version=1), refer("tags", key="tags"), refer("size", key="size")):
        written.ok()

    assert team.tfvars("prod", "app").json == {
        "region": "eu",
        "size": 7,
        "tags": {"a": "b"},
        "password": "first-secret",
    }


def test_an_ephemeral_variable_may_have_a_reference_which_is_read_only_when_asked_for(team, refer):
    refer("session").ok()
    assert team.tfvars("prod", "app", ephemeral="only").json == {"session": "second-secret"}

    refer("session", path="prod/missing").ok()
    assert team.tfvars("prod", "app").json == {"region": "eu", "size": 3}


def test_only_an_answer_that_reveals_reads_the_secret(team, refer):
    refer("region", path="prod/missing").ok()

    reported = team.as_role("reader").resolve("prod", "app").ok()["variables"]["region"]

    assert (reported["redacted"], reported["sensitive"]) == (True, True)
    assert team.items("/status")[0]["valid"]
    assert (
        team.get("/environments/prod/sets/main")["variables"]["region"]["secret_ref"]["path"]
        == "prod/missing"
    )


def test_a_secret_that_loses_is_not_read(team, refer):
    refer(path="prod/missing").ok()

    assert team.tfvars("prod", "app", {"values": {"password": "sent"}})["password"] == "sent"


def test_a_secret_that_fails_validation_is_not_quoted(team, refer):
    refer("size").ok()

    answer = team.tfvars("prod", "app").refused(422, "invalid_variables")

    assert answer.diagnostics("type_mismatch")
    assert "second-secret" not in answer.text


@pytest.mark.parametrize(
    "path",
    [
        "production/db",
        "prod/../production/db",
        "prod/%2e%2e/production/db",
        "prod//db",
        "/prod/db",
        "prod/db?x",
        "prod/..\\x",
        "prod/.",
        "PROD/db",
    ],
)
def test_a_path_cannot_leave_its_prefix(team, refer, path):
    answer = refer(path=path)

    assert (answer.status, answer["code"]) in {(422, "secret_not_allowed"), (422, "invalid_request")}


def test_the_sets_own_environment_is_what_is_allowed_at_the_write_and_at_the_fetch(team, vault, refer):
    refer(place="staging/main").refused(422, "secret_not_allowed")
    revision = refer()["revision"]
    team.environment("child", inherits=["prod"]).ok()
    assert team.tfvars("child", "app")["password"] == "second-secret"

    narrowed = vault.store(allow=[{"environments": ["child"], "paths": ["*"]}])
    team.put("/secret-stores/main", narrowed).refused(422, "would_break")
    team.put("/secret-stores/main", narrowed, force=True).ok()

    team.tfvars("child", "app").refused(422, "secret_not_allowed")
    team.tfvars("prod", "app", revision=revision).refused(422, "secret_not_allowed")


def test_a_stores_credentials_are_never_shown_and_never_follow_a_new_url(team, refer):
    refer().ok()
    read = team.get("/secret-stores/main")

    assert ROOT_TOKEN not in read.text + team.get("/secret-stores").text + team.get("/audit").text
    team.put("/secret-stores/main", {**read.json, "timeout_seconds": 9}).ok()
    assert team.tfvars("prod", "app")["password"] == "second-secret"
    team.put("/secret-stores/main", {**read.json, "url": "http://127.0.0.1:1"}).refused(
        422, "invalid_request"
    )
