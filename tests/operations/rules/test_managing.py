"""Saving rules: bad input, review, and a repository's own."""

import pytest

from tests.support.api import KEY
from tests.support.console import Visitor
from tests.support.operating import operate, succeeded
from tests.support.review import proposed
from tests.support.rules import put_rule, rule, store
from tests.support.syncing import BANK, SHOP, repository, sync, team_token, values
from varstack.store.crypto.keyring import new_key

SMALL = rule("small", "condition = var.size < 5")
EXPLODES = "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : %s]]]"


@pytest.fixture
def database():
    return "sqlite"


@pytest.mark.parametrize(
    ("arguments", "code", "line"),
    [
        (["condition = true", 'enviroments = ["a"]'], "unexpected_argument", 3),
        (["condition = true", "unique = [1]"], "unexpected_argument", 3),
        ([], "missing_argument", 1),
        (["condition = true", 'severity = "info"'], "invalid_argument", 3),
        (["condition = true", 'modules = "app"'], "invalid_argument", 3),
        (["condition = true", "modules = [null]"], "invalid_argument", 3),
        (["condition = local.a"], "invalid_reference", 2),
        (['condition = timestamp() != ""'], "function_not_allowed", 2),
        (["condition = = 1"], "syntax_error", 2),
        (["condition = var.replicas"], "invalid_condition", 2),
        ([f"unique = {EXPLODES % 'c'}"], "limit_exceeded", 2),
    ],
)
def test_a_bad_rule_is_refused_at_its_line(acme, arguments, code, line):
    answer = put_rule(acme, *arguments)
    assert (answer.status, answer.diagnostics(code)[0]["range"]["line"]) == (422, line), answer.text
    assert acme.items("/rules") == []


@pytest.mark.parametrize("text", ["", SMALL, rule("r", "condition = true") * 2])
def test_the_text_is_one_rule_of_that_name(api, text):
    api.put("/rules/r", {"text": text}).refused(422, "invalid_file")


def test_a_rule_is_read_back_audited_and_not_saved_twice(acme):
    saved = put_rule(acme, "condition = var.replicas > 0")
    again = acme.put("/rules/r", acme.get("/rules/r").json).ok()
    assert (saved.status, again["changed"], again["revision"]) == (201, False, saved["revision"])
    item = acme.get("/audit", limit=1)["items"][0]
    assert (item["action"], item["subject"], [*item["after"]["files"].values()]) == (
        "rules.put",
        "r",
        [saved["text"]],
    )


def test_it_needs_the_review_of_what_it_covers_or_stops_covering(acme):
    acme.patch("/environments/prod", {"review": {}}).ok()
    approver, condition = acme.as_role("approver"), "condition = var.replicas > 0"
    put_rule(acme, condition, 'environments = ["dev"]').ok()
    assert put_rule(acme, condition).refused(403, "review_required")["needs"] == {"prod": 1}

    first, second = (proposed(put_rule(acme, condition, message=text, propose=True)) for text in "ab")
    assert "var.replicas > 0" in approver.get(first).text
    approver.post(f"{first}/approve").ok()

    approver.post(f"{second}/approve").refused(409, "proposal_stale")
    assert acme.get("/rules/r")["text"] == rule("r", condition, message="a")
    put_rule(acme, condition, 'environments = ["dev"]').refused(403, "review_required")
    acme.delete("/rules/r").refused(403, "review_required")


def test_a_repositorys_rules_hold_for_its_own_modules_under_their_own_names(api):
    sync(api, repository(["web"], sets=values("prod/web", size=50)), BANK).ok()
    text = rule("small", 'modules = ["web"]', "condition = var.size < 5")
    files = repository(["web"], prefix="shop", rules={"a.hcl": text})

    assert sync(api, files).ok()["rules"] == {"small": "added"}

    assert [(item["name"], item["managed_by"]) for item in api.items("/rules")] == [("small", SHOP)]
    assert not sync(api, files).ok()["changed"]
    api.tfvars("prod", "web").ok()
    assert api.tfvars("prod", "shop.web", {"values": {"size": 7}}).diagnostics("rule_failed")
    sync(api, files | {"sets": values("prod/web", size=7)}).refused(422, "would_break")
    assert sync(api, files | {"sets": values("prod/web", size=7), "rules": {}}).ok()["rules"] == {
        "small": "removed"
    }


def test_a_scoped_writer_puts_no_rule_on_anothers_module(api):
    sync(api, repository(["web"]), BANK).ok()
    files = repository({"web": None}, rules={"a.hcl": SMALL})
    sync(team_token(api, "own"), files, force=True).refused(403, "forbidden")


def guessing(letter):
    return repository(
        ["web"], rules={"a.hcl": rule("guess", f'condition = substr(var.password, 0, 1) != "{letter}"')}
    )


@pytest.fixture
def with_secret(api):
    sync(api, repository(["web"])).ok()
    api.put_set("prod/secrets", {"password": "hunter2"}).ok()
    return api


@pytest.mark.parametrize(("role", "dry_run"), [("reader", True), ("writer", False)])
def test_a_rule_is_no_way_to_guess_a_secret(with_secret, role, dry_run):
    caller = with_secret.as_role(role)
    for letter in "hx":
        assert "rule_failed" not in sync(caller, guessing(letter), dry_run=dry_run).ok().text
        assert "rule_failed" not in caller.get("/status").ok().text


def test_a_rule_reads_the_secrets_that_its_author_may_see_and_any_input(with_secret):
    sync(team_token(with_secret, "web"), guessing("h")).refused(422, "would_break")
    sync(with_secret.as_role("writer"), guessing("h")).ok()
    with_secret.tfvars("prod", "web").ok()
    assert with_secret.tfvars("prod", "web", {"values": {"password": "hello"}}).diagnostics("rule_failed")


def test_rules_hold_after_a_rotation_of_keys_and_a_restore(acme, environ, fresh, api_on, tmp_path):
    put_rule(acme, "unique = [var.bucket]").ok()
    rules, key = acme.items("/rules"), new_key()
    succeeded(operate(environ | {"VARSTACK_KEYS": f"{key},{KEY}"}, "keys", "rotate"))
    succeeded(operate(environ | {"VARSTACK_KEYS": key}, "backup", tmp_path / "backup"))
    succeeded(operate(fresh | {"VARSTACK_KEYS": key}, "restore", tmp_path / "backup"))

    restored = api_on(fresh | {"VARSTACK_KEYS": key})

    assert restored.items("/rules") == rules
    store(restored, "dev", bucket="acme-prod").refused(422, "would_break")


def test_the_console_shows_a_failure_a_proposed_rule_and_its_audit(acme, app):
    put_rule(acme, "unique = [var.most]", name="apart", force=True).ok()
    put_rule(acme, "condition = var.replicas > 1", message="<b>Too few</b>", force=True).ok()
    acme.patch("/environments/prod", {"review": {}}).ok()
    path = proposed(put_rule(acme, "condition = var.most > 1", name="next", propose=True))
    console = Visitor(app).sign_in()

    assert "<b>Too few</b>" in console.get("/environments/dev/modules/app").text
    assert "var.most > 1" in console.get(path).text
    assert "Saved rules" in console.get("/audit").text
    assert console.get("/").status == 200


def test_a_misspelt_kind_is_not_also_called_missing(api):
    [problem] = put_rule(api, "conditon = true")["diagnostics"]
    assert problem["code"] == "unexpected_argument"
