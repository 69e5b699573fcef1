from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import update

from tests.support.api import Api, set_path
from tests.support.clock import eventually, soon, wait_until
from tests.support.server import Server
from varstack.operations.admin.restoring import restore_backup
from varstack.server.app import create_app
from varstack.settings import read_settings
from varstack.store.backup.taking import take_backup
from varstack.store.database.times import from_micros
from varstack.store.state import tables

FAR = "2999-01-01T00:00:00Z"
MICROSECOND = timedelta(microseconds=1)


def override(api, end, **values):
    entries = {name: {"value": value, "expires_at": end} for name, value in values.items()}
    return api.post("/changes", {"sets": {"prod/temporary": {"variables": entries}}})


def test_an_override_ends_once_for_all_replicas_and_the_value_beneath_comes_back(team, open_service):
    team.put_set("prod/zz", {"size": 4}, rank=1000).ok()
    apps = [create_app(open_service()) for _ in range(3)]
    head = override(team, end := soon(), size=9).ok()["revision"]
    assert team.tfvars("prod", "app")["size"] == 9

    wait_until(end)
    with ThreadPoolExecutor(6) as pool:
        sizes = list(pool.map(lambda app: Api.of_app(app).tfvars("prod", "app")["size"], apps * 2))

    (item,) = team.items("/audit", actor="expiry")
    assert (sizes, item["revision"], item["action"], item["forced"]) == (
        [4] * 6,
        head + 1,
        "set.delete",
        False,
    )
    assert team.get("/audit/verify")["ok"]


def test_after_a_long_stop_the_past_is_right_at_every_time(team):
    override(team, first := soon(), size=9).ok()
    override(team, second := first + timedelta(seconds=0.2), region="us").ok()
    wait_until(second + timedelta(seconds=0.1))

    answers = [
        team.tfvars("prod", "app", at=time.isoformat()).json
        for time in (first - timedelta(milliseconds=1), first, second)
    ]

    assert [(answer["size"], answer["region"]) for answer in answers] == [(9, "us"), (3, "us"), (3, "eu")]


def test_it_ends_even_if_that_breaks_a_module_and_no_rollback_revives_it(team):
    team.patch_set("global/main", {"region": None}, force=True).ok()
    revision = team.patch_set("global/main", {"region": {"value": "eu", "expires_at": (end := soon())}})[
        "revision"
    ]
    wait_until(end)

    assert [item["valid"] for item in team.items("/status")] == [False, False]
    assert team.post(f"{set_path('global/main')}/rollback", {"revision": revision}).ok()["variables"] == {}


def test_what_is_overdue_in_a_backup_ends_before_the_first_answer(
    team, environ, tmp_path, empty, database, api_on
):
    override(team, end := soon(), size=9).ok()
    take_backup(read_settings(environ), tmp_path / "backup")
    wait_until(end)

    restore_backup(read_settings(settings := empty(database)), tmp_path / "backup")

    assert api_on(settings).tfvars("prod", "app")["size"] == 3


def test_it_ends_with_no_request_too(team, service, environ, tmp_path):
    head = override(team, soon(), size=9).ok()["revision"]

    with Server(environ, tmp_path / "log"):
        assert eventually(lambda: service.store.head().revision - head) == 1


def test_what_is_temporary_shows_and_stays_so(team):
    override(team, FAR, size=9).ok()
    team.put(set_path("prod/temporary"), {"rank": 5, "variables": {"size": {"value": 8}}}).ok()

    assert team.resolve("prod", "app")["variables"]["size"]["source"]["expires_at"] == FAR
    assert team.items("/status", environment="prod")[0]["temporary"] == {"size": FAR}


def test_a_time_in_the_past_is_refused(team):
    assert "is in the past" in override(team, "2020-01-01", size=9).refused(422, "invalid_request")["detail"]
    team.patch("/environments/prod", {"expires_at": "2020-01-01"}).refused(422, "invalid_request")


def test_environments_that_end_together_go_with_their_sets(team):
    ending = {"expires_at": (end := soon())}
    environments = {"pr": {"inherits": ["staging"], **ending}, "pr-child": {"inherits": ["pr"], **ending}}
    team.post(
        "/changes",
        {"environments": environments, "sets": {"pr/main": {"variables": {"size": {"value": 2, **ending}}}}},
    ).ok()
    wait_until(end)

    team.tfvars("pr-child", "app").refused(404, "environment_not_found")
    assert [found["name"] for found in team.items("/environments")] == ["global", "prod", "staging"]


def test_no_child_may_outlive_a_parent(team):
    team.environment("pr", inherits=["staging"], expires_at=FAR).ok()

    for refused in (
        team.environment("child", inherits=["pr"]),
        team.environment("child", inherits=["pr"], expires_at="2999-01-02"),
        team.patch("/environments/global", {"expires_at": FAR}),
    ):
        assert "ends no later than its parents" in refused.refused(422, "invalid_request")["detail"]
    team.environment("child", inherits=["pr"], expires_at="2998-01-01").ok()


def test_an_advisory_environment_refuses_only_its_own_writes(team):
    team.environment("pr", inherits=["prod"], uses={"app": "latest"}, advisory=True).ok()
    team.patch("/environments/prod", {"uses": {"app": None}}).ok()
    team.put_set("pr/main", {"size": 99}).refused(422, "would_break")

    answer = team.patch_set("prod/main", {"size": {"value": 99}}).ok()

    assert [(effect["environment"], effect["valid"]) for effect in answer["impact"]] == [("pr", False)]
    assert [(item["valid"], item["advisory"]) for item in team.items("/status", environment="pr")] == [
        (False, True)
    ]


def test_all_that_is_overdue_ends_in_one_revision(team):
    end = soon(3)
    entries = {f"v{number}": {"value": 1, "expires_at": end + number * MICROSECOND} for number in range(500)}
    sets = {"staging/temporary": {"variables": entries}, "prod/main": {"variables": entries}}
    head = team.post("/changes", {"sets": sets}).ok()["revision"]
    wait_until(end + 500 * MICROSECOND)

    assert team.tfvars("prod", "app")["size"] == 3
    events = team.items("/audit", actor="expiry")
    assert [(event["revision"], event["action"], len(event["changes"])) for event in events] == [
        (head + 1, "set.delete", 500),
        (head + 1, "set.update", 500),
    ]
    assert list(team.get(set_path("prod/main"))["variables"]) == ["size"]
    assert team.get("/audit/verify")["ok"]


def test_an_environment_is_gone_at_its_own_time_though_a_later_revision_ended_it(team):
    team.environment("pr", inherits=["staging"], expires_at=(end := soon())).ok()
    override(team, end + 10 * MICROSECOND, size=9).ok()
    wait_until(end + 10 * MICROSECOND)

    team.tfvars("pr", "app", at=(end - MICROSECOND).isoformat()).ok()
    team.tfvars("pr", "app", at=end.isoformat()).refused(404, "environment_not_found")


def test_the_time_of_an_entry_that_an_older_release_removed_stops_nothing(team, service):
    override(team, FAR, size=9).ok()
    head = team.head_revision()
    with service.store.database.transaction() as connection:
        connection.execute(update(tables.head).values(next_expiry=1))

    assert (team.tfvars("prod", "app")["size"], team.head_revision()) == (9, head)
    assert from_micros(service.store.head().next_expiry).year == 2999


def test_a_child_that_an_older_release_let_outlive_its_parent_keeps_all_else(team, monkeypatch):
    team.environment("pr", inherits=["prod"], expires_at=(end := soon())).ok()
    team.put_set("pr/main", {"size": 5}).ok()
    with monkeypatch.context() as older_release:
        older_release.setattr("varstack.model.drafting.environments.outliving", lambda *_: None)
        team.environment("child", inherits=["pr"]).ok()
    team.put_set("child/main", {"region": "us"}).ok()
    wait_until(end)

    assert team.tfvars("child", "app").json == {"size": 3, "region": "us"}
    assert team.get("/environments/child")["inherits"] == ["prod"]
    team.get("/environments/pr").refused(404, "environment_not_found")
    assert team.get("/audit/verify")["ok"]
