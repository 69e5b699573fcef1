"""Which writes need a review, and the ways past one."""

from tests.support.clock import soon, wait_until
from tests.support.review import PINNED, at_once, propose, proposed, served, under_review

SIZE = {"size": {"value": 7}}


def test_what_the_environment_cannot_see_needs_no_review(people):
    author = people.author
    author.patch_set("staging/main", SIZE).ok()
    author.put_set("global/own", {"size": 9}, inheritable=False).ok()
    author.patch("/environments/global", {"description": "Shared"}).ok()
    people.admin.environment("pr-1", inherits=["prod"]).ok()
    author.put_set("pr-1/main", {"size": 1}).ok()

    author.patch("/environments/global/sets/own", {"inheritable": True}).refused(403, "review_required")


def test_proposing_what_needs_no_review_saves_it(people):
    assert people.author.patch_set("staging/main", SIZE, propose=True).ok()["changed"]
    assert people.admin.items("/proposals") == []


def test_a_write_that_changes_nothing_is_no_proposal(people):
    assert not people.author.patch_set("prod/main", {"size": {"value": 3}}, propose=True).ok()["changed"]


def test_a_dry_run_tells_of_the_review_and_keeps_nothing(people):
    head = people.admin.head_revision()
    for options in ({}, {"propose": True}):
        answer = people.author.patch_set("prod/main", SIZE, dry_run=True, **options).ok()
        assert (answer["needs"], "id" in answer.json) == ({"prod": 1}, False)
    assert people.admin.head_revision() == head


def test_a_proposal_is_checked_like_any_write(people):
    people.author.patch_set("prod/main", {"size": {"value": 11}}, propose=True).refused(422, "would_break")
    people.author.patch_set("prod/main", {"session": {"value": "x"}}, propose=True).refused(
        422, "ephemeral_not_storable"
    )
    assert people.admin.items("/proposals") == []


def test_only_an_admin_sets_review_and_it_needs_pins(people):
    people.author.patch("/environments/staging", {"review": {}}).refused(403, "forbidden")
    people.author.patch("/environments/prod", {"review": None}, propose=True).refused(403, "forbidden")
    people.author.patch("/environments/prod", {"uses": {"app": "latest"}}, propose=True).refused(
        422, "pin_required"
    )
    people.admin.environment("qa", uses={"app": "latest"}, review={}).refused(422, "pin_required")
    assert people.admin.environment("qa", review={}).ok().diagnostics("pin_required")
    people.admin.environment("uat", review={"approvals": 0}).refused(422, "invalid_request")


def test_a_writer_may_send_back_the_review_that_it_read(people):
    read = people.author.get("/environments/prod").json
    path = proposed(people.author.put("/environments/prod", read | {"description": "Live"}, propose=True))
    people.approver.post(f"{path}/approve").ok()
    assert people.admin.get("/environments/prod")["review"] == read["review"]


def test_an_emergency_is_an_admins_with_a_reason_and_shows_in_the_audit(people):
    people.author.patch_set("prod/main", SIZE, emergency=True, message="now").refused(403, "forbidden")
    for options in ({}, {"message": " "}, {"message": "now", "propose": True}):
        people.admin.patch_set("prod/main", SIZE, emergency=True, **options).refused(422, "invalid_request")

    at_once(people.admin, size=7)

    newest, earlier, *_ = people.approver.items("/audit", environment="prod")
    assert (newest["emergency"], newest["message"], earlier["emergency"]) == (True, "now", False)
    assert people.approver.get("/audit", format="csv").text.splitlines()[1].endswith(",true")


def test_an_exempt_actor_writes_at_once_unless_another_review_binds_it(api):
    people = under_review(api, exempt=["ci:*[bot]"])
    pipeline = api.holding({"role": "writer"}, name="ci:deploy[bot]")
    pipeline.patch_set("prod/main", SIZE).ok()
    assert pipeline.get(propose(pipeline, size=8))["needs"] == {"prod": 1}

    api.environment("dr", **PINNED, review={"approvals": 2}).ok()

    assert pipeline.patch_set("global/main", SIZE).refused(403, "review_required")["needs"] == {"dr": 2}
    assert people.author.patch_set("global/main", SIZE)["needs"] == {"dr": 2, "prod": 1}


def test_review_that_is_turned_on_during_a_write_holds_it(people, overtake):
    overtake(lambda: people.admin.patch("/environments/staging", {"review": {}}))
    people.author.patch_set("staging/main", SIZE).refused(403, "review_required")


def test_an_approved_override_ends_with_no_review(people):
    end = soon(4)
    entry = {"size": {"value": 7, "expires_at": end}}
    path = proposed(
        people.author.post("/changes", {"sets": {"prod/temporary": {"variables": entry}}}, propose=True)
    )
    people.approver.post(f"{path}/approve").ok()
    assert served(people.admin) == 7
    wait_until(end)
    assert served(people.admin) == 3
