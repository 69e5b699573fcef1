import pytest

MODULE = """
variable "image_tag" {
  type = string
  validation {
    condition     = length(var.image_tag) > var.least
    error_message = "Too short."
  }
}
variable "least" { type = number }
"""


@pytest.fixture
def supplied(api):
    api.upload("app", MODULE).ok()
    api.environment("global", supplied={"a*": ["image_*"]}).ok()
    api.environment("prod", inherits=["global"], uses={"app": "1.0.0"}).ok()
    api.put_set("prod/main", {"least": 3}).ok()
    return api


def test_a_supplied_variable_is_unknown_to_the_status_and_required_of_a_fetch(supplied):
    (status,) = supplied.items("/status")
    assert (status["valid"], [each["code"] for each in status["diagnostics"]]) == (True, ["deferred"])
    assert supplied.tfvars("prod", "app").refused(422, "invalid_variables").diagnostics("missing_required")
    assert supplied.tfvars("prod", "app", {"args": [{"var": "image_tag=v1.0"}]}).ok()["image_tag"] == "v1.0"


def test_a_stored_value_for_it_is_still_judged(supplied):
    supplied.patch_set("prod/main", {"image_tag": {"value": "v1"}}).refused(422, "would_break")


def test_no_longer_supplying_it_is_a_checked_write(supplied):
    supplied.patch("/environments/global", {"supplied": None}).refused(422, "would_break")
