import csv
import io

import pytest
import yaml

from tests.support.console import WEBAPP
from varstack.console.family_tree import lay_out

VALUES = "/environments/prod/modules/webapp"


def listed(page):
    """The variables, in order."""
    rows = (found for _, found in page.read.tags if found.get("id", "").startswith("var-"))
    return [found["id"].removeprefix("var-") for found in rows]


def test_an_empty_installation_shows_the_first_steps(admin):
    assert "Three steps" in admin.get("/").ok().text
    assert all(page.status == 200 for page in admin.crawl().values())


def test_each_cell_of_the_overview_has_its_state(api, admin, stocked):
    api.environment("qa", uses={"webapp": "latest"}).ok()
    api.put_set("prod/other", {"size": 4}).ok()
    page = admin.get("/").ok()
    labels = {found.get("aria-label") for _, found in page.read.tags}
    assert {"webapp in staging: valid", "webapp in prod: warning", "webapp in qa: broken"} <= labels
    assert "Three steps" not in page.text


def test_an_environment_shows_its_sets_highest_first_and_its_overrides(api, admin, stocked):
    api.put_set("global/rules", {"name": "x"}, tier="enforced").ok()
    api.tfvars("prod", "webapp", {"values": {"size": 9}}).ok()
    page = admin.get("/environments/prod").ok()
    assert sorted(["global/main", "prod/main", "global/rules"], key=page.text.index) == [
        "global/rules",
        "prod/main",
        "global/main",
    ]
    assert f"{VALUES}?q=size" in page.read.links


def test_the_picture_has_each_parent_above_its_child_and_no_overlap():
    tree = lay_out({"global": (), "eu": ("global",), "pci": (), "prod": ("eu", "pci", "global")})
    assert len(tree.edges) == 4
    assert all(parent.y < child.y for parent, child in tree.edges)
    eu, pci = (node for node in tree.nodes if node.name in ("eu", "pci"))
    assert 0 <= eu.x - eu.width / 2 < eu.x + eu.width / 2 < pci.x - pci.width / 2


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({}, ["size", "password", "region", "name", "ticket", "zones"]),
        ({"show": "failing"}, ["size"]),
        ({"show": "set"}, ["size", "password", "region"]),
        ({"show": "default"}, ["name", "ticket", "zones"]),
        ({"show": "sensitive"}, ["password", "ticket"]),
        ({"q": "US-EAST"}, ["region"]),
        ({"q": "prod/main", "show": "sensitive"}, ["password"]),
        ({"q": "secret-of"}, []),
    ],
)
def test_variables_are_filtered_on_the_server_too(api, admin, stocked, query, names):
    api.patch_set("prod/main", {"size": {"value": 1}}, force=True).ok()
    assert listed(admin.get(VALUES, **query).ok()) == names


def test_a_past_revision_shows_the_value_then_and_offers_no_edit(api, admin, stocked):
    api.patch_set("prod/main", {"name": {"value": "earlier"}}).ok()
    then = api.head_revision()
    api.patch_set("prod/main", {"name": {"value": "later"}}).ok()
    page = admin.get(VALUES, revision=then).ok()
    assert ('"earlier"' in page.text, '"later"' in page.text) == (True, False)
    assert not [link for link in page.read.links if "/edit" in link]
    assert "1 difference " in admin.get("/compare", module="webapp", side=[f"prod@{then}", "prod"]).text


def test_a_row_names_the_set_that_it_beats_and_why_it_was_changed(api, admin, stocked):
    api.patch_set("prod/main", {"size": {"value": 4}}, message="For the launch").ok()
    text = admin.get(VALUES).ok().text
    assert "prod/main over global/main" in text
    assert "For the launch" in text


def test_a_value_of_the_wrong_type_is_shown_as_it_is_stored(api, admin, stocked):
    assert "not valid" not in admin.get(VALUES).ok().text
    api.patch_set("prod/main", {"size": {"value": "many"}}, force=True).ok()
    assert 'size "many"' in admin.get(VALUES).ok().text


def test_a_comparison_tints_what_is_unlike_its_first_side(api, admin, stocked):
    api.environment("qa", inherits=["staging"]).ok()
    page = admin.get("/compare", module="webapp", side=["staging", "qa", "prod"]).ok()
    assert [found["data-label"] for _, found in page.read.tags if found.get("class") == "apart"] == [
        "prod"
    ] * 2


@pytest.mark.parametrize(
    ("sides", "said"), [(["prod", "prod@1"], "at revision 1"), ([f"e{n}" for n in range(13)], "at most 12")]
)
def test_a_refused_comparison_keeps_its_choices(admin, stocked, sides, said):
    page = admin.get("/compare", module="webapp", side=sides)
    assert said in page.text
    assert [found["value"] for _, found in page.read.tags if "checked" in found] == sides


def test_a_comparison_has_the_differences_first(admin, stocked):
    text = admin.get("/compare").ok().text
    assert text.index("2 differences") < text.index("size") < text.index("The same") < text.index("region")


def test_changes_between_versions_ignore_blocks_that_only_moved(api, admin, stocked):
    text = WEBAPP.replace('"local"', '"remote"').replace('"zones"', '"areas"')
    api.upload("webapp", f'variable "owner" {{}}\n{text}', "2").ok()
    page = admin.get("/modules/webapp/changes").ok()
    assert "must set: owner" in page.text
    assert all(part in page.text for part in ("Changed 1 region", '"remote"', "Added 2", "Removed 1 zones"))


def test_the_audit_is_filtered_paged_and_exported_by_its_address(admin, stocked):
    page = admin.get("/audit", environment="prod", inherited="true", variable="size", actor="", limit=1).ok()
    assert "prod/main" in page.text
    assert "global/main" in admin.get(next(link for link in page.read.links if "cursor=" in link)).text
    export = admin.get("/audit", **page.read.forms[-1].fields, format="csv")
    assert [row["after"] for row in csv.DictReader(io.StringIO(export.html))] == ["3", "2"]


def test_the_audits_filters_go_along_from_writes_to_reads(admin, stocked):
    assert (
        "/audit/reads?environment=prod"
        in admin.get("/audit", environment="prod", action="set.create").read.links
    )


def test_looking_at_values_is_in_the_read_log_and_reveals_nothing(api, admin, stocked):
    admin.get(VALUES).ok()
    assert [(read["actor"], read["revealed"]) for read in api.items("/audit/reads")] == [("admin", False)]
    assert "webapp in prod" in admin.get("/audit/reads").ok().text


def test_the_reference_has_every_operation_of_the_spec(admin):
    paths = yaml.safe_load(admin.get("/openapi.yaml").html)["paths"]
    parts = [part for item in paths.values() for part in item.values() if isinstance(part, dict)]
    ids = {found.get("id") for _, found in admin.get("/reference").ok().read.tags}
    assert {part["operationId"] for part in parts} <= ids
