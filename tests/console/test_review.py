import pytest

from tests.support.console import Visitor
from tests.support.review import at_once, propose, served, under_review

EDITOR = "/environments/prod/sets/main/edit"


@pytest.fixture
def people(app, api):
    found = under_review(api)
    found.writing, found.reviewing = (
        Visitor(app).sign_in(who.token) for who in (found.author, found.approver)
    )
    return found


def intents(page):
    return {
        found["value"] for tag, found in page.read.tags if tag == "button" and found.get("name") == "intent"
    }


def test_save_becomes_propose_just_where_review_is_needed(people):
    for address, intent in (
        (EDITOR, "propose"),
        ("/environments/global/sets/main/edit", "propose"),
        ("/environments/prod/settings", "propose"),
        ("/environments/prod/sets/main/delete", "propose"),
        ("/environments/prod/import", "propose"),
        ("/promote?module=app&source=staging&target=prod&variable=size", "propose"),
        ("/environments/staging/sets/main/edit", "save"),
        ("/environments/global/settings", "save"),
    ):
        assert intents(people.writing.get(address)) & {"save", "propose"} == {intent}, address


def test_a_save_that_turns_out_to_need_review_keeps_what_was_typed_and_offers_to_propose(people):
    people.admin.environment("base", heirs=["*"]).ok()
    page = people.writing.get("/environments/global/settings").submit({"inherits": "base"})
    assert (page.status, page.form.fields["inherits"]) == (403, "base")
    assert "Proposed as" in page.submit(intent="propose").followed().text


def test_propose_never_saves_at_once(people):
    page = (
        people.writing.get("/environments/staging/sets/main/edit").submit({"text:size": "6"}, "propose").ok()
    )
    assert ("save" in intents(page), people.admin.tfvars("staging", "app")["size"]) == (True, 5)


def test_what_waits_is_counted_shown_and_decided(people):
    assert "No proposal waits" in people.reviewing.get("/proposals").text
    own = people.writing.get(EDITOR).submit({"text:size": "7", "message": "Sale"}, "propose").followed()
    assert intents(own) == {"withdraw"}
    listed = people.reviewing.get("/proposals")
    assert "Review 1 waiting for you" in listed.text

    page = people.reviewing.get(next(link for link in listed.read.links if link.startswith("/proposals/")))

    assert all(words in page.text for words in ("Sale", "author", "app in prod", "1 approval for prod"))
    done = page.submit({"message": "Fine"}, "approve").followed()
    assert ("applied as revision" in done.text, "waiting for you" in done.text, served(people.admin)) == (
        True,
        False,
        7,
    )
    assert "Approved by approver" in people.reviewing.get(f"/revisions/{people.admin.head_revision()}").text


def test_a_stale_proposal_says_why(people):
    page = people.reviewing.get(propose(people.author, size=7))
    at_once(people.admin, size=4)
    page = page.submit(intent="approve")
    assert (page.status, "size in prod/main was changed by admin" in page.text, intents(page)) == (
        409,
        True,
        set(),
    )


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_stale_proposal_has_a_list_of_its_own_and_a_button_that_clears_it(people):
    path = propose(people.author, size=7)
    at_once(people.admin, size=4)
    assert path in people.reviewing.get("/proposals", show="stale").read.links
    page = people.reviewing.get(path)
    assert intents(page) == {"reject"}
    page.submit(intent="reject").followed()
    assert "No proposal is stale" in people.reviewing.get("/proposals", show="stale").text


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_long_value_is_shown_to_its_end(people):
    path = propose(people.author, region="x" * 150_000 + "the-end")
    assert people.reviewing.get(path).text.count("the-end") == 2


def test_an_admin_sets_review_and_can_write_in_an_emergency(people, admin):
    admin.get("/environments/staging/settings").submit(
        {"approvals": "2", "exempt": "ci:a b\nci:c"}
    ).followed()
    assert people.admin.get("/environments/staging")["review"] == {
        "approvals": 2,
        "exempt": ["ci:a b", "ci:c"],
    }
    assert "approvals" not in people.writing.get("/environments/staging/settings").form.fields
    page = admin.get(EDITOR).submit({"text:size": "7", "emergency": "on"}, "propose")
    assert "needs a message" in page.text
    page.submit({"message": "Outage"}, "propose").followed()
    assert "emergency" in admin.get("/audit", environment="prod").text


@pytest.mark.parametrize("who", ["writing", "reviewing"])
def test_every_link_works_and_no_secret_is_shown(people, who):
    people.approver.post(f"{propose(people.author, size=7)}/approve").ok()
    propose(people.author, password="second-secret")
    pages = getattr(people, who).crawl()
    assert {address: page.status for address, page in pages.items() if page.status not in (200, 303)} == {}
    assert not [address for address, page in pages.items() if "second-secret" in page.html]
