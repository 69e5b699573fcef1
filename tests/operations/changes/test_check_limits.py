"""One request's work is bounded, however many values it has and modules it reaches."""

import pytest

from tests.support.api import Api
from tests.support.modules import variable
from varstack.server.app import create_app

HEIRS = [f"heir{number}" for number in range(10)]
USER = {"inherits": ["root"], "uses": {"app": "latest"}}
SETTING = "VARSTACK_MAX_CHECK_STEPS"
# It fits the budget for one evaluation below once, but not twice.
COSTLY = {"hcl": f"[{'1,' * 600}]"}


def module(default=1, condition="var.size <= 10"):
    rule = f'validation {{\ncondition = {condition}\nerror_message = "No."\n}}'
    return variable("size", f"default = {default}", rule)


@pytest.fixture
def service(open_service):
    return open_service(VARSTACK_MAX_CHECK_STEPS="500", VARSTACK_MAX_EVALUATION_STEPS="15000")


@pytest.fixture(autouse=True)
def _family(api):
    api.upload("app", module()).ok()
    # A check evaluates once for all that are alike.
    heirs = {name: USER | {"workspace": name} for name in HEIRS}
    api.post("/changes", {"environments": {"root": {}, **heirs}}).ok()


def gaps(answer):
    return [found["severity"] for found in answer.diagnostics("check_incomplete")]


def test_values_that_each_fit_pass_the_limit_together_and_it_is_told_first(api):
    api.put_set("heir0/main", entries={"a": COSTLY}).ok()

    answer = api.put_set("heir0/main", entries={"bad": {"hcl": "["}, **dict.fromkeys("abc", COSTLY)})

    assert "may pass in parts" in answer.refused(422, "limit_exceeded")["detail"]
    assert [found["variable"] for found in answer["diagnostics"]] == ["b", "bad"]


def test_the_sets_of_one_change_share_the_budget(api):
    answer = api.post("/changes", {"sets": {f"root/{name}": {"variables": {"a": COSTLY}} for name in "xy"}})

    assert answer.refused(422, "limit_exceeded")["detail"].startswith("root/y: ")


def test_values_that_are_not_checked_everywhere_need_force(api):
    head = api.head_revision()

    assert SETTING in api.put_set("root/main", {"size": 2}).refused(422, "limit_exceeded")["detail"]
    assert api.head_revision() == head

    forced = api.put("/environments/root/sets/main", {"variables": {"size": {"value": 2}}}, force=True).ok()
    assert gaps(forced) == ["error"]
    assert 0 < len(forced["impact"]) < len(HEIRS)
    assert api.tfvars(HEIRS[-1], "app")["size"] == 2


def test_an_error_that_was_found_outranks_the_gap(api):
    answer = api.put_set("root/main", {"size": 11}).refused(422, "would_break")

    assert (answer["diagnostics"][0]["code"], gaps(answer)) == ("validation_failed", ["error"])


def test_a_gap_outside_the_grants_refuses_too_and_names_nothing(api):
    answer = api.as_role("writer", environments=["root"]).put_set("root/main", {"size": 2})

    assert "heir" not in answer.refused(422, "limit_exceeded").text


def test_a_check_that_passes_the_limit_in_its_last_module_is_whole(api):
    assert gaps(api.put_set("heir0/main", entries={"size": {"hcl": f"[{'1,' * 300}][0]"}}).ok()) == []


@pytest.mark.parametrize(
    "write",
    [
        pytest.param(lambda api: api.upload("app", module(default=2), "2"), id="upload"),
        pytest.param(
            lambda api: api.post("/changes", {"environments": {f"new-{name}": USER for name in HEIRS}}),
            id="new environments",
        ),
        pytest.param(
            lambda api: api.post(
                "/changes",
                {"environments": dict.fromkeys(HEIRS, USER | {"policy": {"require_explicit": ["*"]}})},
            ),
            id="policy",
        ),
    ],
)
def test_a_write_that_no_error_could_refuse_is_only_warned(api, write):
    answer = write(api).ok()

    assert (answer["changed"], gaps(answer)) == (True, ["warning"])


def test_an_upload_that_makes_a_stored_name_sensitive_is_only_warned(api):
    api.put("/environments/root/sets/main", {"variables": {"size": {"value": 2}}}, force=True).ok()

    assert gaps(api.upload("app", variable("size", "sensitive = true"), "2").ok()) == ["warning"]


def test_a_dry_run_says_that_it_did_not_try_every_pinned_environment(api):
    pinned = USER | {"uses": {"app": "1.0.0"}}
    api.post("/changes", {"environments": dict.fromkeys(HEIRS, pinned)}).ok()

    answer = api.upload("app", module(default=2), "2", dry_run=True).ok()

    assert gaps(answer) == ["warning"]
    assert 0 < len(answer["impact_if_unpinned"]) < len(HEIRS)


def test_a_module_that_was_over_its_budget_before_does_not_end_the_check(api, open_service):
    api.upload("slow", module(condition="length([for a in range(999) : range(999)]) > var.size")).ok()
    api.environment("first", inherits=["root"], uses={"slow": "latest"}).ok()
    roomy = Api.of_app(create_app(open_service(VARSTACK_MAX_EVALUATION_STEPS="15000")))

    answer = roomy.put_set("root/main", {"size": 2}).ok()

    assert (gaps(answer), len(answer["impact"])) == ([], 1 + len(HEIRS))


def test_a_page_of_statuses_ends_early_and_the_cursor_leads_to_the_rest(api):
    assert 0 < len(api.get("/status").ok()["items"]) < len(HEIRS)
    assert [found["environment"] for found in api.items("/status")] == HEIRS
    assert len(api.get("/status")["items"]) == len(HEIRS), "kept statuses cost nothing"
