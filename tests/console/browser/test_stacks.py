"""Expressions, and the outputs between modules."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.support.browser import outcome, press, saved
from tests.support.console import MARKUP
from tests.support.outputs import publish, served, stacks, store
from tests.support.runs import record

LINKED = 'variable "a" { default = "" }\noutput "id" { value = "x" }'


@pytest.fixture(autouse=True)
def _with_stacks(api):
    store(stacks(api), "global/main", vpc_id="output.network.vpc_id", settings={"modules": ["web"]}).ok()


def test_the_drawing_and_its_table_tell_who_waits_for_whom(api, visit):
    page = visit("/environments/prod")
    expect(page.locator(".waves a")).to_have_text(
        [re.compile(r"network\s+valid\s+vpc_id"), re.compile(r"web\s+waiting")]
    )
    expect(page.get_by_role("row", name=re.compile("^web"))).to_contain_text("vpc_id of network")

    record(api, module="network")
    publish(api, vpc_id="vpc-1").ok()
    page.reload()

    expect(page.locator(".waves .state")).to_have_text(["applied", "pending"])
    page.locator(".waves a").last.click()
    expect(page).to_have_url("/environments/prod/modules/web")


def test_a_producer_outside_the_grants_is_drawn_with_no_state_and_no_link(api, visit):
    page = visit("/environments/pr-1", api.as_role("reader", environments=["pr-1"]).token)
    expect(page.locator(".waves .state")).to_have_text(["in staging", "waiting"])
    expect(page.locator(".waves a[href]")).to_have_count(1)


def test_no_two_of_fifty_modules_overlap(api, visit):
    names = [f"stack-{number:02}" for number in range(50)]
    reads = {name: {names[number // 4], names[0]} - {name} for number, name in enumerate(names)}
    sets = {
        f"big/{name}": {
            "modules": [name],
            "variables": {
                "a": {"expr": "[" + ", ".join(f'output["{one}"].id' for one in sorted(producers)) + "]"}
            },
        }
        for name, producers in reads.items()
    }
    modules = {name: {"version": "1", "files": {"main.tf": LINKED}} for name in names}
    environments = {"big": {"uses": dict.fromkeys(names, "latest")}}
    api.post("/changes", {"modules": modules, "environments": environments, "sets": sets}).ok()

    boxes = visit("/environments/big").eval_on_selector_all(
        ".waves a",
        "all => all.map(a => ['rect', 'text'].map(e => a.querySelector(e).getBoundingClientRect().toJSON()))",
    )

    assert len(boxes) == 50
    assert all(label["right"] <= box["right"] for box, label in boxes)
    for (one, _), (other, _) in combinations(boxes, 2):
        assert one["right"] < other["left"] or one["bottom"] < other["top"]


def test_an_expression_is_previewed_in_each_environment_even_where_nothing_changes(api, visit):
    store(api, name={"value": "shop-prod"}).ok()
    page = visit("/environments/global/sets/main/edit?variable=name")
    page.get_by_label("Value of name").fill('"shop-${environment.name}"')
    page.get_by_label("Syntax of name").select_option("Expression")

    press(page, "Preview")

    expect(outcome(page).get_by_role("table").locator("tbody tr")).to_have_text(
        [
            re.compile(text, re.S)
            for text in ('pr-1.*"shop-pr-1"', "prod.*prod/main wins", 'staging.*"shop-staging"')
        ]
    )
    press(page, "Save")
    saved(page)
    publish(api, "staging", vpc_id="vpc-1").ok()
    assert served(api, "staging")["name"] == "shop-staging"


def test_a_values_sources_show_its_chain_as_text(api, visit):
    store(api, team={"value": MARKUP}, prefix='"${var.team}-${var.vpc_id}"', name='"${var.prefix}-web"').ok()
    publish(api, vpc_id="vpc-1").ok()
    page = visit("/environments/prod/modules/web?q=name")
    expect(page.locator("#var-name .chain")).to_contain_text(
        re.compile(
            r"var\.prefix.*var\.team.*onload.*output\.network\.vpc_id.*network in prod, published by admin",
            re.S,
        )
    )
    expect(page.locator("blink")).to_have_count(0)
