from tests.support.review import propose, under_review
from tests.support.runs import record


def test_one_command_tells_an_auditor_what_ran_and_who_approved_it(api, cli):
    people = under_review(api)
    people.approver.post(f"{propose(people.author, size=5)}/approve").ok()
    run = record(api, commit="c0ffee" * 7, inputs={"tags": {"kind": "env", "value": {}}})
    people.approver.post(f"{propose(people.author, size=6)}/approve").ok()
    record(api)

    ran = cli("runs", "applied", "-e", "prod", "--at", run["ended_at"]).ok()

    assert ran.words[:2] == ["app 1.0.0 in prod: apply, succeeded", f"run {run['id']}"]
    assert f"size set prod/main author, revision {run['revision']} approver 5" in ran.words
    assert "tags the pipeline (env) (not recorded)" in ran.words
    assert ("c0ffee" in ran.out, "first-secret" in ran.out) == (True, False)
    assert (
        cli("runs", "applied", "-e", "prod", "--json").ok().json["items"][0]["variables"]["size"]["value"]
        == 6
    )


def test_an_auditor_is_told_of_a_later_apply_that_failed(team, cli):
    record(team)
    assert "Later runs" not in cli("runs", "applied", "-e", "prod").ok().out
    failed = record(team, exit_status=1)
    assert f"{failed['id']} (apply, failed)" in cli("runs", "applied", "-e", "prod").ok().out


def test_runs_are_listed_shown_and_exported(team, cli):
    failed = record(team, exit_status=1)
    record(team, "plan", detailed=True)

    assert "plan (no changes) succeeded" in cli("runs").ok().words[1]
    assert [run["id"] for run in cli("runs", "list", "--status", "failed", "--json").ok().json["items"]] == [
        failed["id"]
    ]
    assert "with exit status 1" in cli("runs", "show", failed["id"]).ok().out
    assert len(cli("runs", "list", "--format", "csv").ok().out.splitlines()) == 3
    cli("runs", "show", "run_unknown").failed("run_not_found")
    cli("runs", "list", "-e", "prdo").failed("environment_not_found")


def test_status_affected_and_diff_tell_what_is_pending(team, cli):
    run = record(team)
    team.patch_set("prod/main", {"size": {"value": 4}}).ok()

    _, prod, staging = cli("status").ok().words
    assert prod == f"prod app 1.0.0 ok revision {run['revision']}, {run['ended_at'][:19]}Z size"
    assert staging == "staging app 1.0.0 ok never"
    assert cli("affected").ok().words[1:] == ["prod app new values size", "staging app never applied region"]
    assert "~ size 3 -> 4" in cli("diff", "prod@applied", "prod").ok().words
    cli("diff", "staging@applied", "staging").failed("not_applied")
