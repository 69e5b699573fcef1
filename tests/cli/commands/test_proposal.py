import pytest

from tests.support.command_line import CommandLine, write_files
from tests.support.review import at_once, propose, served, under_review


@pytest.fixture
def people(api, cli):
    found = under_review(api)
    for name in ("author", "approver"):
        setattr(found, name, CommandLine(cli.settings["VARSTACK_URL"], getattr(found, name).token))
    return found


def test_a_change_is_proposed_shown_and_approved(people, cli):
    assert (
        "It would need 1 approval for prod"
        in people.author("set", "-e", "prod", "size=7", "--dry-run").ok().out
    )
    number = (
        people.author("set", "-e", "prod", "size=7", "--propose", "--message", "Sale", "--json")
        .ok()
        .json["id"]
    )

    assert number in people.approver("proposal", "list", "--waiting").ok().out
    shown = people.approver("proposal", "show", number).ok().words
    assert {"why Sale", "Effect on app 1.0.0 in prod", "~ size 3 -> 7"} <= set(shown)
    people.author("proposal", "approve", number).failed("own_proposal")
    assert "applied as revision" in people.approver("proposal", "approve", number).ok().out
    assert f"(proposal {number}, approved by approver)" in cli("history", "-e", "prod").ok().out


def test_a_long_value_is_shown_whole(people, api):
    text = "a" * 100 + "first" + "b" * 150_000 + "second"
    number = propose(api, region=text).rpartition("/")[2]
    assert people.approver("proposal", "show", number).ok().out.count(text) == 2


def test_a_stale_one_says_why(people, api):
    number = people.author("unset", "-e", "prod", "size", "--propose", "--json").ok().json["id"]
    at_once(api, size=4)
    assert (
        "size in prod/main was changed by admin"
        in people.approver("proposal", "approve", number).failed("proposal_stale").err
    )


def test_only_its_author_proposes_a_stale_one_again(people, api, cli):
    number = people.author("set", "-e", "prod", "size=7", "--propose", "--json").ok().json["id"]
    people.author("proposal", "again", number).failed("invalid_request")
    at_once(api, size=4)
    cli("proposal", "again", number).failed("forbidden")

    second = people.author("proposal", "again", number, "--json").ok().json["id"]

    assert served(api) == 4
    people.approver("proposal", "approve", second).ok()
    assert served(api) == 7


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize(
    "words",
    [
        ("promote", "staging", "prod", "size", "-m", "app"),
        ("promote", "staging", "prod", "size"),
        ("import", "{folder}/a.tfvars", "-e", "prod", "--yes"),
        ("sync", "{folder}", "--yes", "--adopt"),
    ],
)
def test_the_commands_that_work_a_change_out_can_propose_it(people, cli, tmp_path, words):
    values = '[environments.prod]\n[[values]]\npattern = "a.tfvars"\nenvironment = "prod"\nset = "main"\n'
    values += 'modules = ["*"]\n'
    folder = write_files(tmp_path / "infra", {"a.tfvars": "size = 5", "varstack.toml": values})
    words = [word.format(folder=folder) for word in words]
    cli(*words).failed("review_required")
    assert cli(*words, "--emergency").status == 1
    assert "Proposed as" in cli(*words, "--propose").ok().out
    (item,) = people.approver("proposal", "--json").ok().json["items"]
    people.approver("proposal", "approve", item["id"]).ok()
    assert served(people.admin) == 5


def test_review_is_set_shown_and_turned_off(people, cli):
    cli("env", "update", "staging", "--approvals", "2", "--exempt", "github:acme/*").ok()
    assert {"review 2 approvals", "exempt github:acme/*"} <= set(cli("env", "show", "staging").ok().words)
    cli("env", "update", "staging", "--approvals", "0").failed("review_required")
    cli("env", "update", "staging", "--approvals", "0", "--emergency", "--message", "Nobody is left").ok()
    assert people.admin.get("/environments/staging")["review"] is None
