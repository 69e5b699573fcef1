import pytest


def test_it_shows_the_whole_stack_with_the_winner_marked(cli, company):
    words = cli("explain", "size", "-e", "prod").ok().words

    assert words[0] == "size = 5"
    assert [line.partition(" revision")[0] for line in words[-3:]] == [
        "wins set prod/main 5",
        "beaten set global/main 2",
        "beaten the default at main.tf:4 1",
    ]


def test_it_shows_the_source_of_each_merged_key(cli, company):
    company.patch_set("prod/main", {"tags": {"value": {"tier": "gold"}, "merge": True}}).ok()

    words = cli("explain", "tags", "-e", "prod", "-m", "app").ok().words

    assert words[-2:] == ["tags.team from set global/main", "tags.tier from set prod/main"]
    assert any(line.startswith("merged set global/main") for line in words)


@pytest.mark.parametrize("words", [("password", "-e", "prod"), ("-e", "prod"), ("password",)])
@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_secret_is_redacted(cli, company, words, form):
    shown = cli("explain", *words, *form).ok().out

    assert ("password" in shown, "hunter2" in shown) == (True, False)


def test_a_secret_is_revealed_only_to_a_resolver(cli, company):
    asked = ("explain", "password", "-e", "prod", "--reveal")

    assert cli(*asked).ok().words[0] == 'password = "prod-hunter2"'
    ran = cli(*asked, VARSTACK_TOKEN=company.as_role("reader").token).failed("forbidden")
    assert "varstack token whoami" in ran.err


def test_it_explains_in_spite_of_errors_and_fails_only_for_its_own(cli, company):
    assert cli("explain", "tags", "-e", "prod", "-var", "size=100").ok().err == ""
    assert (
        "wins -var 100"
        in cli("explain", "size", "-e", "prod", "-var", "size=100").failed("validation_failed").words
    )


def test_a_mistyped_name_gets_a_suggestion(cli, company):
    assert 'Did you mean "size"?' in cli("explain", "sise", "-e", "prod").failed("undeclared").err


def test_the_module_is_asked_for_only_if_several_could_be_meant(cli, company):
    company.upload("dns", 'variable "size" { default = 1 }').ok()
    company.environment("prod", inherits=["global"], uses={"app": "latest", "dns": "latest"}).ok()

    assert cli("explain", "tags", "-e", "prod", "--json").ok().json["module"] == "app"
    cli("explain", "size", "-e", "prod").failed("missing_module")


def test_with_no_environment_it_shows_everywhere_that_a_name_is(cli, company):
    words = cli("explain", "size").ok().words

    assert words[1:] == [
        "declared by app 1.0.0 number",
        "set in global/main 2",
        "set in prod/main 5",
        "set in staging/main 3",
    ]
