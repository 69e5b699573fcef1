"""`set` and `unset` with no set named."""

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


def test_without_a_module_it_goes_where_the_name_wins(cli, company):
    company.put_set("prod/secrets", entries={"token": {"value": "old", "sensitive": True}}, rank=3).ok()

    cli("set", "-e", "prod", "token", stdin="new").ok()

    assert list(stored(company, "token")) == ["secrets"]
    assert company.get("/environments/prod/sets/secrets", reveal=True)["variables"]["token"]["raw"] == "new"


def test_it_asks_for_the_module_where_modules_disagree(cli, company):
    company.upload("other", 'variable "size" {}').ok()
    company.patch("/environments/prod", {"uses": {"other": "1.0.0"}}).ok()

    assert "Name the module with -m" in cli("set", "-e", "prod", "size=9").failed("ambiguous_placement").err


def test_a_write_that_would_lose_is_refused_unless_the_set_is_named(cli, company):
    company.put_set("global/rules", {"size": 2}, tier="enforced").ok()

    assert "name the set with --set" in cli("set", "-e", "prod", "size=9").failed("no_effect").err
    assert "(shadowed)" in cli("set", "-e", "prod", "size=9", "--set", "app").ok().err


@pytest.mark.parametrize("options", [(), ("-m", "app"), ("--set", "app"), ("--set", "temporary")])
def test_any_override_is_removed_as_the_set_temporary(cli, company, options):
    sets = stored(company, "size")
    cli("set", "-e", "prod", "size=9", "--for", "4h", *options).ok()
    assert company.tfvars("prod", "app")["size"] == 9
    assert "Add --set" not in cli("unset", "-e", "prod", "size", "--set", "temporary").ok().err

    assert (company.tfvars("prod", "app")["size"], stored(company, "size")) == (7, sets)


def test_an_override_of_a_secret_is_not_taken_from_the_command_line(cli, company):
    company.patch_set("prod/main", {"token": {"value": "old", "sensitive": True}}).ok()

    cli("set", "-e", "prod", "token=new", "--for", "1h").failed("secret_in_arguments")


def test_an_override_of_a_part_is_shown_and_survives_an_export(cli, company, tmp_path):
    company.patch_set("prod/main", {"tags": {"value": {"a": "1", "b": "2"}}}).ok()

    assert '(only /a = "9")' in cli("set", "-e", "prod", "tags.a=9", "--for", "4h").ok().out
    cli("set", "-e", "prod", "tags.c=3", "--for", "5h").ok()
    cli("export", tmp_path / "out").ok()
    assert not cli("import", tmp_path / "out", "--dry-run", "--json").ok().json["changed"]
    cli("unset", "-e", "prod", "tags", "--set", "temporary").ok()
    cli("import", tmp_path / "out", "--yes").ok()

    assert company.tfvars("prod", "app")["tags"] == {"a": "9", "b": "2", "c": "3"}
