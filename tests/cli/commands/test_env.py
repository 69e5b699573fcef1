def test_create_makes_an_environment_but_never_replaces_one(cli, company):
    cli(
        "env", "create", "eu", "--inherits", "global,staging", "--use", "app", "--require-explicit", "size"
    ).ok()
    cli("env", "create", "eu").failed("environment_exists")

    made = company.get("/environments/eu")
    assert (made["inherits"], made["uses"]) == (["global", "staging"], {"app": "latest"})
    assert made["policy"]["require_explicit"] == ["size"]


def test_update_changes_only_what_is_given(cli, company):
    company.upload("dns", "").ok()

    ran = cli("env", "update", "prod", "--use", "dns=1.0.0", "--errors", "shadowed").ok()
    assert '+ (uses.dns) "1.0.0"' in ran.words
    cli("env", "update", "-e", "prod", "--drop", "app", "--description", "Live").ok()

    now = company.get("/environments/prod")
    assert (now["inherits"], now["uses"], now["policy"]["errors"]) == (
        ["global"],
        {"dns": "1.0.0"},
        ["shadowed"],
    )
    assert cli("env", "update", "prod", "--inherits", "", "--json").ok().json["inherits"] == []
    cli("env", "update", "prod", "--drop", "app").failed("module_not_used")


def test_list_and_show_give_settings_and_redacted_values(cli, company):
    assert cli("env").ok().words[2] == "prod global app 1.0.0"
    assert cli("env", "show", "prod").ok().words[-3:] == ["set prod/main", "password (sensitive)", "size 5"]
    assert "set global/main" in cli("env", "show", "prod", "--inherited").ok().words


def test_delete_needs_a_yes(cli, company):
    cli("env", "delete", "prod", stdin="y\n").failed("not_confirmed")
    cli("env", "delete", "prod", "--dry-run").ok()
    company.get("/environments/prod").ok()

    assert "set prod/main (deleted)" in cli("env", "delete", "prod", "--yes").ok().words
    company.get("/environments/prod").refused(404, "environment_not_found")


def test_a_set_is_configured_listed_and_deleted(cli, company):
    rules = ("-e", "global", "--set", "rules")

    cli("sets", "update", *rules, "--tier", "enforced", "--modules", "app,dns-*", "--not-inheritable").ok()
    cli("sets", "update", *rules, "--rank", "-2").ok()

    traits = "enforced; rank -2; for app, dns-*; not inherited"
    assert cli("sets", "-e", "global").ok().words[2].startswith(f"global/rules 0 {traits}")
    assert cli("sets", "show", *rules).ok().words == [f"set global/rules ({traits})"]
    cli("sets", "delete", *rules).failed("not_confirmed")
    cli("sets", "delete", *rules, "-y").ok()
    cli("sets", "show", *rules).failed("set_not_found")


def test_colour_is_for_a_terminal_alone(cli, company):
    assert "\x1b[" in cli.on_terminal("status")[1]
    assert "\x1b[" not in cli.on_terminal("status", NO_COLOR="1")[1] + cli("status").ok().out


def test_errors_that_do_not_refuse_a_write_are_told_from_a_failure(cli, company):
    said = cli("env", "create", "qa", "--use", "app").ok().err

    assert "(missing_required)" in said
    assert "The write succeeded" in said
