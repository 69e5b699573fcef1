"""A module's page gives the verdict of `/status`, however its version and revision are named."""

import pytest

MODULE = """
variable "image" { default = "none" }
variable "size" {
  validation {
    condition     = var.image != "none" || var.size == 0
    error_message = "It needs an image."
  }
  validation {
    condition     = var.size < 10
    error_message = "Too large."
  }
}
locals { tag = split(":", var.image)[1] }
"""
PAGE = "/environments/prod/modules/app"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.param


def pages(api, admin):
    """The page as it is now, with its pinned version named, and as a past revision."""
    revision = api.head_revision()
    api.environment("other").ok()
    return [admin.get(PAGE, **query).ok() for query in ({}, {"version": "1.0.0"}, {"revision": revision})]


@pytest.mark.parametrize("size", [1, 10])
def test_a_rule_that_reads_a_supplied_variable_is_deferred(api, admin, size):
    api.upload("app", MODULE).ok()
    api.environment("prod", uses={"app": "1.0.0"}, supplied={"app": ["image"]}).ok()
    api.post("/changes", {"sets": {"prod/main": {"variables": {"size": {"value": size}}}}}, force=True).ok()

    assert api.items("/status")[0]["valid"] is (size == 1)
    for page in pages(api, admin):
        assert ("broken" in page.text, "Too large." in page.text) == (size == 10, size == 10)
        assert "It needs an image." not in page.text
        assert "index" not in page.text


def test_a_local_that_fails_is_shown_but_stops_no_fetch(api, admin):
    api.upload("app", MODULE).ok()
    api.environment("prod", uses={"app": "1.0.0"}).ok()
    api.put_set("prod/main", {"size": 1, "image": "untagged"}).ok()
    (failure,) = api.resolve("prod", "app")["diagnostics"]

    assert api.items("/status")[0]["valid"]
    for page in pages(api, admin):
        assert (failure["code"] in page.text, "broken" in page.text) == (True, False)
