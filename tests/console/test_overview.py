"""The overview. It keeps its cells between views, so each kind of change must reach them."""

import re
from functools import partial

import pytest

from tests.support.api import set_path
from tests.support.console import WEBAPP
from varstack.model.resolution.resolver import Resolver

pytestmark = pytest.mark.usefixtures("stocked")
PROD = {"inherits": ["global"], "uses": {"webapp": "latest"}}
QUOTING = """
variable "code" {{
  sensitive = {sensitive}
  validation {{
    condition     = var.code == "right"
    error_message = "${{var.code}} is wrong."
  }}
}}
"""


def rows(visitor, **query):
    return re.findall(r'<th scope="row"><a href="/environments/([^"]+)"', visitor.get("/", **query).ok().html)


def cells(visitor):
    labels = (found.get("aria-label", "") for _, found in visitor.get("/").ok().read.tags)
    return {label for label in labels if label.startswith("webapp in ")}


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(
            lambda api: api.patch_set("prod/main", {"size": {"value": 1}}, force=True), id="own set"
        ),
        pytest.param(
            lambda api: api.patch_set("global/main", {"zones": {"value": 1}}, force=True), id="parent"
        ),
        pytest.param(lambda api: api.upload("webapp", WEBAPP + 'variable "new" {}', "2"), id="upload"),
        pytest.param(
            lambda api: api.environment("prod", **PROD, policy={"require_explicit": ["*"]}), id="policy"
        ),
    ],
)
def test_a_cell_follows_whatever_it_rests_on(api, admin, change):
    assert "webapp in prod: valid" in cells(admin)
    change(api).ok()
    assert "webapp in prod: broken" in cells(admin)


def test_a_cell_follows_a_purge(api, admin):
    api.patch_set("prod/main", {"size": {"value": 1}}, force=True).ok()
    assert "webapp in prod: broken" in cells(admin)
    api.post(f"{set_path('prod/main')}/purge", {"variables": ["size"]}).ok()
    assert "webapp in prod: valid" in cells(admin)


def test_a_status_stops_quoting_a_value_that_another_module_makes_sensitive(api):
    api.patch_set("prod/main", {"code": {"value": "plain-so-far"}}).ok()
    api.upload("webapp", QUOTING.format(sensitive="false"), "2").ok()
    assert "plain-so-far" in api.get("/status").text
    api.upload("other", QUOTING.format(sensitive="true")).ok()
    assert "plain-so-far" not in api.get("/status").ok().text


def test_only_the_cells_that_a_write_reaches_are_judged_again(api, admin, monkeypatch):
    cells(admin)
    api.patch_set("prod/main", {"size": {"value": 4}}).ok()
    judged, resolved = [], Resolver.resolve

    def noted(resolver, use):
        judged.append(use.sets[-1].environment)
        return resolved(resolver, use)

    monkeypatch.setattr(Resolver, "resolve", noted)
    cells(admin)
    cells(admin)
    assert judged == ["prod"]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({}, ["pr-9", "pr-10", "prod", "staging"]),
        ({"show": "broken"}, ["pr-9", "pr-10"]),
        ({"q": "PRO"}, ["prod"]),
    ],
)
def test_environments_that_use_modules_are_rows_in_natural_order_and_can_be_filtered(
    api, admin, query, names
):
    for name in ("pr-10", "pr-9"):
        api.environment(name, uses={"webapp": "latest"}).ok()
    assert rows(admin, **query) == names


def test_a_problem_that_many_cells_share_is_told_once(api, admin):
    for number in range(5):
        api.environment(f"pr-{number}", uses={"webapp": "latest"}).ok()
    text = admin.get("/").ok().text
    assert (text.count("size is required"), "and 2 more" in text) == (1, True)


def test_a_large_overview_is_paged_with_what_needs_attention_first(api, admin):
    many = {f"team-{number}": PROD | {"inherits": ["prod"]} for number in range(120)}
    api.post("/changes", {"environments": many | {"zulu": {"uses": PROD["uses"]}}}).ok()

    names = partial(rows, admin)

    first, second = names(), names(cursor=100)
    assert first[:2] == ["zulu", "prod"] and len(first) == 100
    assert sorted(first + second) == sorted([*many, "prod", "staging", "zulu"])
    assert "Next" in admin.get("/").text and "Next" not in admin.get("/", cursor=100).text
    assert (names(q="team-119"), names(show="broken"), names(cursor=999)) == (["team-119"], ["zulu"], [])
