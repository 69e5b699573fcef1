import csv
import io

from tests.support.modules import variable
from varstack.store.database.connections import UnavailableError


def test_a_read_says_who_what_and_whether_secrets_were_revealed(team):
    revision = team.patch_set("global/main", {"password": {"value": "hunter2"}})["revision"]
    team.resolve("prod", "app").ok()
    team.tfvars("prod", "app", {"files": {"terraform.tfvars": "tags = {}"}}).ok()

    fetch, report = team.items("/audit/reads", limit=1)

    assert [(read["action"], read["revealed"]) for read in (fetch, report)] == [
        ("tfvars", True),
        ("resolve", False),
    ]
    assert (fetch["actor"], fetch["module"], fetch["version"], fetch["revision"]) == (
        "admin",
        "app",
        "1.0.0",
        revision,
    )
    assert fetch["variables"] == {
        "region": {"kind": "set", "environment": "global", "name": "main"},
        "password": {"kind": "set", "environment": "global", "name": "main"},
        "size": {"kind": "set", "environment": "prod", "name": "main"},
        "tags": {"kind": "file"},
        "session": {"kind": "unset"},
    }
    assert team.head_revision() == revision


def test_each_filter_narrows(team):
    team.upload("other", variable("other", "default = 1")).ok()
    team.put_set("staging/own", {"size": 2}).ok()
    team.as_role("resolver").tfvars("prod", "app").ok()
    team.tfvars("staging", "app").ok()
    team.tfvars("global", "other").ok()
    last, middle, _ = team.items("/audit/reads")

    def places(api=team, **filters):
        return [read["environment"] for read in api.items("/audit/reads", limit=1, **filters)]

    assert places(actor="resolver") == places(environment="prod", variable="size") == ["prod"]
    assert places(set="own") == places(since=middle["at"], until=last["at"]) == ["staging"]
    assert places(module="app") == places(variable="size") == ["staging", "prod"]
    assert places(environment="prod", inherited=True) == ["global", "prod"]
    assert places(team.as_role("reader", environments=["prod"])) == ["prod"]


def test_a_variable_is_found_among_many_kinds_of_read(api):
    names = [f"e{number}" for number in range(30)]
    api.upload("app", variable("x")).ok()
    sets = {f"{name}/main": {"variables": {"x": {"value": 1}}} for name in names}
    api.post("/changes", {"environments": {name: {} for name in names}, "sets": sets}).ok()
    for name in names:
        api.tfvars(name, "app").ok()

    assert [read["environment"] for read in api.items("/audit/reads", variable="x", limit=7)] == names[::-1]
    assert [read["environment"] for read in api.items("/audit/reads", variable="x", environment="e3")] == [
        "e3"
    ]


def test_pages_stay_inside_a_window_of_time(team):
    for environment in ("prod", "staging") * 4:
        team.tfvars(environment, "app").ok()
    everything = team.items("/audit/reads")
    window = {"since": everything[-2]["at"], "until": everything[1]["at"], "limit": 2}

    assert team.items("/audit/reads", **window) == everything[2:-1]
    assert team.items("/audit/reads", module="app", **window) == everything[2:-1]


def test_of_an_inline_module_only_the_stored_names_are_kept(team):
    files = {"main.tf": variable("size") + variable("from_the_request")}

    team.tfvars("prod", "app", {"module_files": files, "values": {"from_the_request": 1}}).ok()

    assert list(team.items("/audit/reads")[0]["variables"]) == ["size"]


def test_revealing_a_set_is_a_read(team):
    team.patch_set("prod/main", {"password": {"value": "hunter2"}}).ok()
    team.get("/environments/prod/sets/main", reveal=True).ok()

    (row,) = csv.DictReader(io.StringIO(team.get("/audit/reads", variable="password", format="csv").text))

    assert (row["action"], row["revealed"]) == ("set.reveal", "true")


def test_no_answer_leaves_unlogged(team, service, monkeypatch):
    def fail(*_):
        raise UnavailableError("the disk is full")

    monkeypatch.setattr(service.store.read_log, "record", fail)

    team.tfvars("prod", "app").refused(503, "unavailable")
