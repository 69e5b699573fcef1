"""What the record of a run holds, who may write and read it, and what becomes of it."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.modules import APP
from tests.support.operating import set_size
from tests.support.review import propose, under_review
from tests.support.runs import applied_values, finish, pending, record, start
from varstack.store.runs.recording import expire_plans


def inputs_of(api, run):
    return api.get(f"/runs/{run['id']}").ok()["inputs"]


def test_a_run_makes_no_revision_and_is_finished_once_by_its_own_actor(team):
    deploy, other = (team.holding({"role": "resolver"}, name=name) for name in ("deploy", "other"))
    head, run = team.head_revision(), start(deploy).ok()
    assert (run.status, run["status"], run["actor"], run["version"]) == (201, "running", "deploy", "1.0.0")

    finish(other, run).refused(403, "forbidden")
    finish(deploy, run, detailed_exitcode=True).refused(422, "invalid_request")
    assert finish(deploy, run, 1).ok()["status"] == "failed"
    finish(deploy, run).refused(409, "run_finished")
    deploy.post(f"/runs/{run['id']}/heartbeat").refused(409, "run_finished")
    assert (team.items("/runs")[0]["exit_status"], team.head_revision()) == (1, head)


def test_bad_input_is_refused_and_records_nothing(team):
    plan = record(team, "plan")
    finish(team, {"id": "run_unknown"}).refused(404, "run_not_found")
    start(team, revision=999).refused(404, "revision_not_found")
    start(team, environment="prdo", revision=2).refused(404, "environment_not_found")
    start(team, version="9").refused(404, "module_not_found")
    start(team, environment="staging", plan=plan["id"]).refused(409, "plan_mismatch")
    start(team, plan=plan["id"], revision=2).refused(422, "invalid_request")
    start(team, "plan", plan=plan["id"]).refused(422, "invalid_request")
    team.get("/applied", environment="prdo").refused(404, "environment_not_found")
    team.get("/diff", module="app", **{"from": "prod@applied", "to": "prod"}).refused(404, "not_applied")
    assert [run["id"] for run in team.items("/runs")] == [plan["id"]]


def test_a_silent_run_is_unknown_and_can_still_be_finished(team, monkeypatch):
    run = start(team).ok()
    assert team.post(f"/runs/{run['id']}/heartbeat").ok()["status"] == "running"
    for module in ("model.runs.run", "store.runs.search"):
        monkeypatch.setattr(f"varstack.{module}.SILENT_AFTER", timedelta(0))
    assert [item["status"] for item in team.items("/runs", status="unknown")] == ["unknown"]
    assert team.items("/runs", status="running") == []
    assert finish(team, run).ok()["status"] == "succeeded"


def test_runs_are_filtered_paged_and_exported(team):
    runs = [record(team, "plan"), record(team, exit_status=1), record(team, environment="staging")]
    first, second, third = (run["id"] for run in runs)

    def ids(api=team, **filters):
        return [run["id"] for run in api.items("/runs", limit=1, **filters)]

    assert ids() == [third, second, first]
    assert ids(environment="prod", command="apply") == ids(status="failed") == [second]
    assert ids(since=runs[1]["started_at"], until=runs[2]["started_at"]) == [second]
    assert ids(actor="nobody") == ids(team.as_role("resolver", modules=["dns"])) == []
    reader = team.as_role("reader", environments=["staging"])
    assert ids(reader) == [run["id"] for run in reader.items("/applied", limit=1)] == [third]
    reader.get(f"/runs/{first}").refused(404, "run_not_found")
    rows = csv.DictReader(io.StringIO(team.get("/runs", format="csv").text))
    assert [(row["id"], row["status"]) for row in rows][1] == (second, "failed")


def test_what_was_applied_is_known_at_any_time_and_after_the_environment_is_gone(team):
    first = record(team)
    set_size(team, 4).ok()
    record(team)
    team.delete("/environments/prod", force=True).ok()
    assert applied_values(team, at=first["started_at"]) is None
    assert (applied_values(team, at=first["ended_at"])["size"], applied_values(team)["size"]) == (3, 4)


def test_a_run_shows_who_changed_and_who_approved_each_value(api):
    people = under_review(api)
    record(api)
    proposal = people.approver.post(f"{propose(people.author, size=5)}/approve").ok()
    api.put_set("staging/main", {"size": 6}).ok()

    run = api.get(f"/runs/{record(api)['id']}").ok()

    (change,) = run["changes"]
    assert (change["variables"], change["proposal"]) == (["size"], proposal["id"])
    assert change["actor"] == run["variables"]["size"]["source"]["actor"] == "author"
    assert change["approvers"] == run["variables"]["size"]["approvers"] == ["approver"]


def test_only_the_inputs_that_the_environment_names_keep_their_values_and_never_a_secret(team):
    given = {name: {"kind": "env", "value": "text"} for name in ("region", "password", "session", "stray")}
    assert all("value" not in entry for entry in inputs_of(team, record(team, inputs=given)).values())
    team.patch("/environments/prod", {"record_inputs": ["*"]}).ok()

    plan = record(team, "plan", inputs=given)
    shown = inputs_of(team, record(team, plan=plan["id"]))

    assert {name for name, entry in shown.items() if "value" in entry} == {"region"}
    assert shown.keys() == given.keys()
    assert applied_values(team)["region"] == "text"


@pytest.mark.parametrize("how", ["marked", "declared", "purged"])
def test_a_recorded_input_is_gone_once_its_name_is_a_secret_or_is_purged(team, how):
    team.patch("/environments/prod", {"record_inputs": ["region"]}).ok()
    run = record(team, inputs={"region": {"kind": "var", "value": "leaked"}})
    if how == "marked":
        team.patch_set("global/main", {"region": {"value": "eu", "sensitive": True}}).ok()
    elif how == "declared":
        team.upload("app", APP.replace("type = string", "sensitive = true", 1), "2.0.0").ok()
    else:
        team.post("/environments/global/sets/main/purge", {"variables": ["region"]}, force=True).ok()
    assert "leaked" not in team.get(f"/runs/{run['id']}").ok().text + team.get("/runs").ok().text


def test_old_plans_expire_but_applies_stay_and_so_does_a_plan_that_settles_its_pair(team, service):
    record(team, "plan", detailed=True)
    kept = [record(team)["id"]]
    set_size(team, 4).ok()
    kept.insert(0, record(team, "plan", detailed=True)["id"])
    record(team, "plan")

    expire_plans(service.store.database, datetime.now(UTC))

    assert ([run["id"] for run in team.items("/runs")], pending(team)) == (kept, None)
