"""The command line words a refusal from its fields, with advice of its own."""

import pytest

from tests.support.api import ADMIN_TOKEN
from varstack.cli.commands import env, sets
from varstack.cli.failures import ADVICE


@pytest.fixture
def database():
    return "sqlite"


def token_for(cli, *options):
    return cli("token", "create", "limited", *options).ok().out.strip()


@pytest.mark.parametrize("reason", ["missing_grant", "no_such_route"])
def test_advice_for_http_becomes_advice_for_the_command_line(cli, reason):
    code, settings = {
        "missing_grant": ("forbidden", {"VARSTACK_TOKEN": token_for(cli, "--role", "reader")}),
        "no_such_route": ("not_found", {"VARSTACK_URL": f"{cli.settings['VARSTACK_URL']}/v1"}),
    }[reason]

    ran = cli("token", "list", "--json", **settings).failed(code)

    assert ran.json["reason"] == reason
    assert ADVICE[reason] in ran.err
    assert "GET /v1" not in ran.err
    assert "openapi" not in ran.err


def test_a_write_that_would_break_something_advises_the_option(cli, company):
    writer = token_for(cli, "--role", "writer", "-e", "global")

    for token, errors in ((ADMIN_TOKEN, "these errors"), (writer, "outside the token's grants")):
        said = cli("set", "-e", "global", "tags=1", VARSTACK_TOKEN=token).failed("would_break").err
        assert (errors in said, "add --force" in said, "force=true" in said) == (True, True, False), said


def test_a_write_that_lost_a_race_advises_running_it_again(cli, company, monkeypatch):
    monkeypatch.setattr(
        sets, "confirm", lambda _: company.patch_set("prod/main", {"size": {"value": 6}}).ok()
    )

    said = cli("sets", "delete", "-e", "prod", "--set", "main").failed("etag_mismatch").err

    assert "Run the command again" in said
    assert "If-Match" not in said


def test_a_collision_is_named(cli, company, monkeypatch):
    monkeypatch.setattr(env, "confirm", lambda _: company.put_set("prod/late", {"size": 6}).ok())

    said = cli("env", "delete", "prod").failed("etag_mismatch").err

    assert "prod/late was changed by admin" in said
    company.get("/environments/prod/sets/late").ok()


def test_a_declaration_and_a_suggestion_get_their_places_in_the_message(cli, company):
    said = cli("tfvars", "-e", "prod", "-m", "app", "-var=tags=1", "-var=sise=1").failed("undeclared").err

    assert "\n  declared at main.tf:10 as map(string)\n" in said
    assert '\n  from -var, the 2nd argument. Did you mean "size"?\n' in said


def test_a_refused_entry_names_its_set_once(cli, company):
    assert cli("set", "-e", "prod", "a={", "--as", "hcl").failed("syntax_error").err.count("prod/main") == 1
    assert cli("set", "-e", "prod", "session=x").failed("ephemeral_not_storable").err.count("prod/main") == 1
