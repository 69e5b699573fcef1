"""Where a rule applies, and the warning when a write takes a pair from it."""

import pytest

from tests.support.review import proposed
from tests.support.rules import MODULE, put_rule, rule
from tests.support.syncing import repository, sync

RENAMED = MODULE.replace('"replicas"', '"instances"')
POSITIVE = "condition = var.replicas > 0"


@pytest.fixture
def database():
    return "sqlite"


def losses(answer):
    return [item["summary"] for item in answer.ok().diagnostics("rule_stops_applying")]


def listed(api):
    return [
        (item["pairs"], [warning["code"] for warning in item["diagnostics"]]) for item in api.items("/rules")
    ]


def pin(api, environment, **uses):
    return api.patch(f"/environments/{environment}", {"uses": {"app": "1.0.0", "dns": "1.0.0"} | uses})


@pytest.mark.parametrize("demand", [POSITIVE, "unique = [var.replicas]"])
def test_a_rename_names_the_rule_that_it_leaves_behind(acme, demand):
    put_rule(acme, demand).ok()
    assert (losses(acme.upload("app", RENAMED, "2")), listed(acme)) == ([], [(2, [])])
    renaming = {"module": "app", "from": "replicas", "to": "instances", "version": "2"}

    for dry_run in (True, False):
        [warning] = acme.post("/renames", renaming, dry_run=dry_run).ok().diagnostics("rule_stops_applying")
        assert warning["summary"] == 'the rule "r" stops applying to app in dev, prod'
        assert (warning["rule"], "var.replicas" in warning["detail"]) == ("r", True)

    assert listed(acme) == [(0, ["rule_unused"])]


def test_a_pin_takes_one_pair_and_is_told_once(acme):
    put_rule(acme, POSITIVE).ok()
    acme.upload("app", RENAMED, "2").ok()
    assert losses(pin(acme, "dev", app="2")) == ['the rule "r" stops applying to app in dev']
    assert losses(pin(acme, "dev", app="latest")) == []
    assert listed(acme) == [(1, [])]
    assert listed(acme.as_role("reader", environments=["dev"])) == [(0, [])]


def test_an_approver_is_told(acme):
    put_rule(acme, POSITIVE).ok()
    acme.upload("app", RENAMED, "2").ok()
    acme.patch("/environments/prod", {"review": {}}).ok()
    path = proposed(acme.patch("/environments/prod", {"uses": {"app": "2"}}, propose=True))
    assert losses(acme.as_role("approver").get(path)) == ['the rule "r" stops applying to app in prod']


@pytest.mark.parametrize(
    ("grants", "subject"), [([], "a rule"), ([{"role": "reader", "environments": ["dev"]}], 'the rule "r"')]
)
def test_a_publisher_is_told_no_more_than_it_may_see(acme, grants, subject):
    put_rule(acme, POSITIVE).ok()
    pin(acme, "prod", app="latest").ok()
    answer = acme.holding({"role": "publisher"}, *grants).upload("app", RENAMED, "2")
    assert losses(answer) == [f"{subject} stops applying outside this token's grants"]
    assert "prod" not in answer.text


def test_a_version_that_drops_an_output_names_it(acme):
    put_rule(acme, 'modules = ["app"]', "condition = output.dns.id != 0").ok()
    acme.upload("dns", 'output "zone_id" { value = 1 }', "2").ok()
    [warning] = pin(acme, "dev", dns="2").ok().diagnostics("rule_stops_applying")
    assert "output.dns.id" in warning["detail"]


def test_an_edit_warns_of_a_misspelt_name_but_not_of_what_it_means_to_leave_out(acme):
    put_rule(acme, POSITIVE).ok()
    assert losses(put_rule(acme, POSITIVE, 'environments = ["prod"]')) == []
    misspelt = put_rule(acme, "condition = var.replicaz > 0", 'severity = "warning"')
    assert losses(misspelt) == ['the rule "r" stops applying to app in prod']
    put_rule(acme, POSITIVE).ok()
    assert losses(acme.delete("/environments/dev", force=True)) == []
    assert losses(acme.delete("/rules/r")) == []


def test_an_environment_that_leaves_a_repositorys_rules_is_told(api):
    sync(api, repository(["web"], rules={"a.hcl": rule("small", "condition = var.size < 5")})).ok()
    api.environment("preview", inherits=["prod"], uses={"web": "latest"}).ok()
    answer = api.patch("/environments/preview", {"inherits": []})
    assert losses(answer) == ['the rule "small" stops applying to web in preview']
