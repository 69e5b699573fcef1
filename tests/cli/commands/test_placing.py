"""`set` and `unset` with a module and no set."""

import pytest


@pytest.fixture(autouse=True)
def _own_set(company):
    company.put_set("prod/app", {"size": 7}, modules=["app"], rank=1).ok()
    company.put_set("prod/other", {"size": 8}, modules=["other"], rank=2).ok()


def stored(api, name):
    sets = api.items("/environments/prod/sets")
    return {
        found["name"]: found["variables"][name]["revision"] for found in sets if name in found["variables"]
    }


def test_each_name_goes_where_it_wins_for_the_module_or_else_to_main(cli, company):
    before = stored(company, "size")

    revision = cli("set", "-e", "prod", "-m", "app", "size=9", "tags={}", "--json").ok().json["revision"]

    assert (stored(company, "size"), stored(company, "tags")) == (
        before | {"app": revision},
        {"main": revision},
    )
    assert company.tfvars("prod", "app")["size"] == 9


def test_a_set_that_is_named_is_the_one(cli, company):
    assert "(shadowed)" in cli("set", "-e", "prod", "-m", "app", "--set", "main", "size=9").ok().err
    assert company.tfvars("prod", "app")["size"] == 7


def test_unset_removes_the_entry_that_wins(cli, company):
    company.patch_set("prod/main", {"tags": {"value": {}}}).ok()

    cli("unset", "-e", "prod", "-m", "app", "size", "tags").ok()

    assert (stored(company, "size").keys(), stored(company, "tags")) == ({"main", "other"}, {})
