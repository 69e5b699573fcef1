"""Child modules, repositories, what ends, what changed since its fetch, search and rename."""

import pytest

from tests.support.clock import soon
from tests.support.console import WEBAPP

pytestmark = pytest.mark.usefixtures("stocked")
VALUES = "/environments/prod/modules/webapp"
CALLS = """
module "db" {
  source = "./db"
  label  = "${var.name}-${var.region}"
}
module "remote" { source = "git::https://user:password@example.com/a.git" }
"""
CHILD = """
variable "label" {
  validation {
    condition     = length(var.label) < 20
    error_message = "The label is too long."
  }
}
module "disk" { source = "./disk" }
"""


def row_of(page, name):
    return page.html.partition(f'id="var-{name}"')[2].partition('id="var-')[0]


def test_a_childs_error_stands_beside_each_root_variable_that_feeds_it(api, admin):
    files = {"main.tf": WEBAPP + CALLS, "db/main.tf": CHILD, "db/disk/main.tf": 'output "a" { value = 1 }'}
    api.put("/modules/webapp/versions/2", {"files": files}).ok()
    api.patch_set("prod/main", {"name": {"value": "a-very-long-name"}}, force=True).ok()
    page = admin.get(VALUES)
    assert ["module.db.var.label" in row_of(page, name) for name in ("name", "region", "size")] == [
        True,
        True,
        False,
    ]
    module = admin.get("/modules/webapp")
    assert "3 calls, 1 not read db db disk db/disk remote not read" in module.text
    assert "user:password" not in module.html


def test_a_repositorys_set_says_where_it_is_kept_and_which_file_to_edit(api, admin):
    kept = {
        "managed_by": "https://git.example.com/infra",
        "variables": {"size": {"value": 4, "file": "envs/prod.tfvars"}},
    }
    api.patch("/environments/prod/sets/main", kept).ok()
    for address in (VALUES, "/environments/prod/sets/main"):
        page = admin.get(address)
        assert (kept["managed_by"] in page.read.links, "envs/prod.tfvars" in page.text) == (True, True)
    refused = admin.get("/environments/prod/sets/main/edit").submit({"text:size": "6"})
    assert (refused.status, "Even though a repository keeps this value" in refused.text) == (409, True)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_beating_a_repository_and_breaking_a_module_are_two_consents(api, admin):
    kept = {"managed_by": "infra", "variables": {"size": {"value": 4, "file": "prod.tfvars"}}}
    api.patch("/environments/prod/sets/main", kept).ok()
    kept_elsewhere = admin.get("/environments/prod/sets/main/edit").submit({"text:size": "1"})

    breaking = kept_elsewhere.submit({"override": "on"})

    assert (breaking.status, api.tfvars("prod", "webapp")["size"]) == (422, 4)
    breaking.submit({"force": "on"}).followed()
    assert api.get("/environments/prod/sets/main")["variables"]["size"]["value"] == 1


def test_a_supplied_variable_is_no_error(api, admin):
    api.upload("webapp", WEBAPP + 'variable "image" {}', "2").ok()
    admin.get("/environments/prod/settings").submit({"supplied": "webapp=image"}).followed()
    for query in ({}, {"version": "2"}):
        page = admin.get(VALUES, **query)
        assert ("the pipeline gives it" in row_of(page, "image"), "broken" in page.text) == (True, False)


def test_what_ends_says_when(api, admin):
    api.put_set("prod/temporary", entries={"size": {"value": 9, "expires_at": soon(4 * 3600)}}).ok()
    admin.get("/environments/staging/settings").submit(
        {"expires_at": "2999-01-31 18:00", "advisory": "on"}
    ).followed()
    for address in ("/", VALUES, "/environments/prod", "/environments/prod/sets/temporary"):
        assert "ends in 4 h" in admin.get(address).text, address
    assert "ends 2999-01-31" in admin.get("/").text
    assert "nothing to save" in admin.get("/environments/staging/settings").submit().text


def test_one_search_finds_each_kind_within_the_grants(admin, visitor_with):
    wanted = {"/variables/password", "/environments/prod", "/modules/webapp", "/environments/prod/sets/main"}
    assert wanted <= set(admin.get("/search", q="P").read.links)
    assert "/variables/region" in admin.get("/search", q="regoin").read.links
    assert (
        "No variable, environment"
        in visitor_with("reader", environments=["prod"]).get("/search", q="staging").text
    )


def test_a_variable_is_renamed_with_the_pins(api, admin):
    for name in ("staging", "prod"):
        api.patch(f"/environments/{name}", {"uses": {"webapp": "1.0.0"}}).ok()
    api.upload("webapp", WEBAPP.replace('"region"', '"location"'), "2").ok()
    page = admin.get("/modules/webapp/rename", old="region").submit(
        {"to": "location", "version": "2"}, "preview"
    )
    assert "Changes global/main" in page.text
    page.submit().followed()
    assert api.tfvars("prod", "webapp")["location"] == "us-east-1"
