import pytest


@pytest.fixture
def used(api):
    api.upload("app", 'variable "size" { default = 1 }').ok()
    api.upload("dns", 'variable "zone" { default = "" }').ok()
    api.environment("prod", uses={"app": "1.0.0"}).ok()
    return api


def strays(diagnostics):
    return [
        (each["variable"], each["severity"], each.get("suggestion"))
        for each in diagnostics
        if each["code"] == "never_declared"
    ]


def in_status(api):
    return strays(api.items("/status")[0]["diagnostics"])


@pytest.mark.parametrize(("name", "text"), [("a.tfvars", "sizee = 3"), ("a.env", "TF_VAR_SIZE=3")])
def test_a_misspelt_name_is_warned_of_by_the_write_and_by_the_status(used, name, text):
    answer = used.post("/environments/prod/sets/main/import", data=text.encode(), filename=name).ok()
    expected = [("sizee" if "sizee" in text else "SIZE", "warning", "size")]
    assert strays(answer["diagnostics"]) == in_status(used) == expected
    used.tfvars("prod", "app").ok()


def test_a_name_counts_as_declared_by_any_module_that_the_set_applies_to(used):
    assert not strays(used.put_set("prod/main", {"zone": "a"}).ok()["diagnostics"]) + in_status(used)
    assert strays(used.put_set("prod/app", {"zone": "a"}, modules=["app"]).ok()["diagnostics"])
    assert not strays(used.put_set("prod/later", {"any": 1}, modules=["later"]).ok()["diagnostics"])


def test_the_warning_ends_when_any_module_declares_the_name(used):
    used.put_set("prod/main", {"region": "a"}).ok()
    assert in_status(used)
    used.upload("dns", 'variable "region" {}', "2.0.0").ok()
    assert not in_status(used)


def test_a_policy_makes_it_an_error_everywhere(used):
    used.patch("/environments/prod", {"policy": {"errors": ["never_declared"]}}).ok()
    used.put_set("prod/main", {"sizee": 3}).refused(422, "would_break")
    used.put("/environments/prod/sets/main", {"variables": {"sizee": {"value": 3}}}, force=True).ok()
    assert in_status(used) == [("sizee", "error", "size")]
    assert used.tfvars("prod", "app").refused(422, "invalid_variables").diagnostics("never_declared")


def test_under_that_policy_a_set_may_not_lose_the_module_that_declares_its_name(used):
    used.put_set("prod/main", {"zone": "a"}).ok()
    used.patch("/environments/prod", {"policy": {"errors": ["never_declared"]}}).ok()

    answer = used.patch("/environments/prod/sets/main", {"modules": ["app"]}).refused(422, "would_break")

    assert strays(answer["diagnostics"]) == [("zone", "error", None)]
