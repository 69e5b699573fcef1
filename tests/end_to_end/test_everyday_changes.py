"""An ordinary week of a platform team, through the command line and a real service."""

import time

import pytest

from tests.support.command_line import CommandLine, write_files
from tests.support.modules import variable

COMMON = (
    variable("subnets", "type = list(object({ cidr = string, public = bool }))")
    + variable("hostname", "type = string")
    + variable("password", "type = string", "sensitive = true")
)
SUBNETS = "[" + ", ".join(f'{{ cidr = "10.0.{number}.0/24", public = false }}' for number in range(50)) + "]"


@pytest.fixture
def cli(server):
    return CommandLine(server.url)


def fetched(cli, environment="prod"):
    return cli("tfvars", "-e", environment, "-m", "net").ok().json


def test_the_week(cli, tmp_path):
    for version, name in (("1", "size"), ("2", "gateways")):
        write_files(tmp_path / version, {"main.tf": COMMON + variable(name, "type = number", "default = 1")})
    cli("module", "push", "net", "1", tmp_path / "1").ok()
    for name in ("staging", "prod"):
        cli("env", "create", name, "--use", "net=1").ok()
        cli("set", "-e", name, f"subnets={SUBNETS}", "size=2").ok()
        cli("set", "-e", name, f"hostname={name}.example.com", "--no-promote").ok()
        cli("set", "-e", name, "password", stdin=f"{name}-leaked").ok()

    # Monday: one field, a new element, and one that goes.
    said = cli("set", "-e", "staging", "subnets[1].public=true").ok()
    assert said.words.count("~ subnets[1].public false -> true") == 2
    cli("set", "-e", "staging", 'subnets[+]={ cidr = "10.1.0.0/24", public = true }', "size=3").ok()
    tested = cli("unset", "-e", "staging", "subnets[9]", "subnets[10]", "--json").ok().json["revision"]
    cli("set", "-e", "staging", "subnets[99].public=true").failed("invalid_entry")
    assert "~ subnets[1].public false -> true" in cli("history", "subnets", "-e", "staging").ok().words

    # Tuesday: what was tested goes to production, and what came after doesn't.
    cli("set", "-e", "staging", "size=8").ok()
    assert (
        "hostname is left as it is"
        in cli("promote", f"staging@{tested}", "prod", "-m", "net", "--all").ok().err
    )
    values = fetched(cli)
    assert (values["size"], values["hostname"], values["password"]) == (3, "prod.example.com", "prod-leaked")
    assert [subnet["cidr"] for subnet in values["subnets"][8:10]] == ["10.0.8.0/24", "10.0.11.0/24"]

    # Wednesday: a rename, with the pins.
    cli("module", "push", "net", "2", tmp_path / "2").ok()
    good = cli("rename", "size", "gateways", "-m", "net", "--version", "2", "--json").ok().json["revision"]
    assert (fetched(cli)["gateways"], fetched(cli, "staging")["gateways"]) == (3, 8)
    assert {"renamed from size", "~ size 2 -> 3"} <= {*cli("history", "gateways", "-e", "prod").ok().words}

    # Thursday: a secret leaks, and a bad change is undone without bringing it back.
    cli("set", "-e", "prod", "password", stdin="rotated").ok()
    cli("set", "-e", "prod", "gateways=0", "hostname=wrong").ok()
    assert "(secret_restored)" in cli("rollback", good, "-e", "prod", "--dry-run").ok().err
    cli("purge", "-e", "prod", "password", "--keep-current", "--yes").ok()
    cli("rollback", good, "gateways", "-e", "prod").ok()
    assert (fetched(cli)["gateways"], fetched(cli)["hostname"]) == (3, "wrong")
    cli("rollback", good, "-e", "prod", "--keep-secrets").ok()
    assert (fetched(cli)["hostname"], fetched(cli)["password"]) == ("prod.example.com", "rotated")

    # Friday: an incident, and a preview. Both end by themselves.
    preview = (
        "env",
        "create",
        "pr-1",
        "--inherits",
        "staging",
        "--use",
        "net=2",
        "--advisory",
        "--if-missing",
    )
    cli(*preview, "--ttl", "4s").ok()
    assert "exists already" in cli(*preview).ok().out
    cli("set", "-e", "prod", "gateways=20", "subnets[0].public=true", "--for", "4s").ok()
    assert (fetched(cli)["gateways"], fetched(cli)["subnets"][0]["public"]) == (20, True)
    assert "temporary, until" in cli("explain", "gateways", "-e", "prod").ok().out
    assert all(words in cli("status").ok().out for words in ("gateways is temporary until", "advisory; ends"))
    time.sleep(4)
    assert (fetched(cli)["gateways"], fetched(cli)["subnets"][0]["public"]) == (3, False)
    cli("env", "show", "pr-1").failed("environment_not_found")
    cli("audit", "verify").ok()


def test_a_copy_of_an_entry_that_loses_is_warned_of(team, cli):
    team.put_set("staging/main", {"size": 4}).ok()
    team.put_set("staging/tuned", {"size": 5}, rank=1).ok()

    assert "loses to set staging/tuned" in cli("promote", "staging", "prod", "size").ok().err
