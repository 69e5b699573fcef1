import pytest

from tests.support.api import Api
from tests.support.command_line import CommandLine

CREATE = ("token", "create", "deploy")


def test_a_new_token_is_alone_on_stdout_and_can_be_revoked(cli, api):
    ran = cli(
        *CREATE,
        "--role",
        "resolver",
        "-e",
        "prod,pr-*",
        "-m",
        "app",
        "--grant",
        "publisher:*:app",
        "--expires",
        "2d",
    ).ok()
    holder = Api(api.send, ran.out.removesuffix("\n"))
    made = holder.get("/whoami").ok()

    assert made["expires_at"]
    assert (
        "grants resolver in prod,pr-* for app, publisher for app"
        in cli("token", "whoami", VARSTACK_TOKEN=holder.token).words
    )
    assert cli("token").ok().words[-1].startswith(f"{made['id']} deploy resolver")
    cli("token", "revoke", made["id"]).ok()
    holder.get("/whoami").refused(401, "unauthorized")


@pytest.mark.parametrize(
    "scope", [("--role", "reader", "-e", ""), ("--grant", "reader:"), ("--role", "admin", "-m", "app")]
)
def test_a_scope_that_would_not_narrow_is_refused(cli, scope):
    assert cli(*CREATE, *scope).failed("invalid_request").out == ""


def test_it_needs_a_role(cli):
    cli(*CREATE).misused()
    cli(*CREATE, "--grant", "reader", "-e", "prod").misused()


def test_a_dry_run_gives_no_token(cli):
    assert cli(*CREATE, "--role", "admin", "--dry-run").ok().out == ""


def test_with_no_token_the_operator_uses_the_database(api, environ):
    ran = CommandLine()(*CREATE, "--role", "admin", "--message", "Locked out", **environ).ok()

    latest = Api(api.send, ran.out.strip()).get("/audit").ok()["items"][0]
    assert (latest["actor"], latest["action"], latest["message"]) == (
        "operator",
        "token.create",
        "Locked out",
    )
    CommandLine()(*CREATE, "--role", "admin", "-e", "prod", **environ).failed("invalid_request")
    CommandLine()(*CREATE, "--role", "admin", "--expires", "2020-01-01", **environ).failed("invalid_request")


def test_the_operator_never_makes_a_database_by_accident(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    ran = CommandLine()(*CREATE, "--role", "admin").failed("missing_setting")

    assert "VARSTACK_DATA_DIR" in ran.err
    assert not list(tmp_path.iterdir())
