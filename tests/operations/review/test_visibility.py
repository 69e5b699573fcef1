"""What a proposal shows, and to whom."""

from tests.support.modules import APP, variable
from tests.support.review import PINNED, at_once, propose, proposed


def test_a_reviewer_sees_who_why_and_each_final_value(people):
    path = propose(people.author, "global/main", {"message": "Moving"}, region="us", regoin="x")

    shown = people.second.get(path).ok()

    assert (shown["author"], shown["message"], shown["forced"], shown["may_approve"]) == (
        "author",
        "Moving",
        False,
        True,
    )
    effects = {
        effect["environment"]: [
            (change["before"]["value"], change["after"]["value"]) for change in effect["changes"]
        ]
        for effect in shown["impact"]
    }
    assert effects == {"prod": [("eu", "us")], "staging": [("eu", "us")]}
    assert shown.diagnostics("never_declared")


def test_an_approver_learns_nothing_of_environments_outside_its_grants(people):
    people.admin.environment("hidden", **PINNED, review={}).ok()
    at_once(people.admin, "hidden/main", size=2)
    sets = {
        "global/main": {"variables": {"region": {"value": "us"}}},
        "global/own": {"inheritable": False, "variables": {"quiet": {"value": "unseen"}}},
        "hidden/main": {"variables": {"size": {"value": 8}, "misspelt": {"value": "unseen"}}},
    }
    path = proposed(people.author.post("/changes", {"sets": sets}, propose=True))
    elsewhere = propose(people.author, "hidden/main", region="ap")
    approver = people.approver

    answers = [
        approver.get(path).ok(),
        approver.get("/proposals").ok(),
        approver.post(f"{path}/approve").ok(),
    ]
    assert [(found["environment"], found["set"]) for found in answers[0]["changes"]] == [("global", "main")]
    assert answers[0]["partial"]
    at_once(people.admin, "hidden/main", size=4)
    answers.append(approver.get(path).ok())
    people.second.post(f"{path}/approve").refused(409, "proposal_stale")
    answers += [approver.get(path).ok(), approver.get("/audit").ok()]

    for answer in answers:
        assert not [word for word in ("hidden", "staging", "unseen", "misspelt") if word in answer.text], (
            answer.text
        )
    for asked in (elsewhere, "/proposals/999"):
        approver.get(asked).refused(404, "not_found")
        approver.post(f"{asked}/reject").refused(404, "not_found")


def test_no_secret_is_shown_even_one_that_is_declared_later(people):
    path = propose(people.author, password="second-secret", token="soon-secret")
    assert "soon-secret" in people.admin.get(path).text
    people.admin.upload("app", APP + variable("token", "sensitive = true", "default = null"), "2.0.0").ok()

    while_open, once_closed = people.admin.get(path).ok(), people.author.post(f"{path}/withdraw").ok()

    for shown in (while_open, once_closed):
        assert "-secret" not in shown.text
        assert [change["after"]["redacted"] for change in shown["changes"][0]["changes"]] == [True, True]


def test_the_list_is_filtered_and_paged(people):
    paths = [propose(people.author, size=size) for size in (4, 5, 6)]
    people.author.post(f"{paths[0]}/withdraw").ok()

    def listed(api, **query):
        return [f"/proposals/{found['id']}" for found in api.items("/proposals", limit=1, **query)]

    assert listed(people.approver) == paths[::-1]
    assert listed(people.approver, waiting=True) == listed(people.author, state="open") == paths[:0:-1]
    assert listed(people.author, waiting=True) == listed(people.author, environment="staging") == []


def test_a_warning_names_no_environment_outside_the_grants(people):
    copy = {"copy_of": {"environment": "prod", "set": "main", "variable": "password"}}
    people.admin.patch_set("staging/main", {"password": copy}).ok()
    at_once(people.admin, password="rotated")
    purge = {"variables": ["password"], "keep_current": True}
    path = proposed(people.admin.post("/environments/prod/sets/main/purge", purge, propose=True))
    assert ["staging" in who.get(path).ok().text for who in (people.second, people.approver)] == [True, False]
