import pytest

FILES = {
    "main.tf": """
variable "databases" {
  type = map(object({ gigabytes = number }))
}
module "db" {
  source   = "./modules/db"
  for_each = var.databases
  storage  = each.value.gigabytes
}
""",
    "modules/db/main.tf": """
variable "storage" {}
module "disk" {
  source = "../disk"
  size   = var.storage * 2
}
""",
    "modules/disk/main.tf": """
variable "size" {
  type = number
  validation {
    condition     = var.size <= 100
    error_message = "A disk has at most 100 GB."
  }
}
""",
}
TOO_LARGE = {"databases": {"value": {"eu": {"gigabytes": 51}, "us": {"gigabytes": 1}}}}


@pytest.fixture
def shop(api):
    api.put("/modules/shop/versions/1", {"files": FILES}).ok()
    environments = {"global": {}, "prod": {"inherits": ["global"], "uses": {"shop": "latest"}}}
    sets = {"global/storage": {"variables": {"databases": {"value": {"eu": {"gigabytes": 50}}}}}}
    api.post("/changes", {"environments": environments, "sets": sets}).ok()
    return api


def test_a_value_that_breaks_a_grandchilds_rule_is_refused_with_the_way_back_to_its_set(shop):
    answer = shop.patch_set("global/storage", TOO_LARGE).refused(422, "would_break")

    (error,) = answer["diagnostics"]
    assert (error["environment"], error["module"], error["code"]) == ("prod", "shop", "validation_failed")
    assert (error["address"], error["inputs"]) == ('module.db["eu"].module.disk.var.size', ["databases"])
    assert (error["source"]["environment"], error["source"]["name"]) == ("global", "storage")
    assert error["range"]["file"] == "modules/disk/main.tf"
    assert "A disk has at most 100 GB." in answer["detail"]


def test_once_it_is_forced_the_status_and_the_fetch_fail_alike_unless_children_are_skipped(shop):
    shop.patch_set("global/storage", TOO_LARGE, force=True).ok()

    refused = shop.tfvars("prod", "shop").refused(422, "invalid_variables")

    (status,) = shop.items("/status")
    assert not status["valid"] and status["diagnostics"] == refused["diagnostics"]
    shop.tfvars("prod", "shop", children="skip").ok()
