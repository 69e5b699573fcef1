import subprocess
import sys

import click
import pytest

from tests.support.command_line import CommandLine, clean_environment
from tests.support.stub_server import StubServer, document
from varstack.cli.main import COMMANDS, main

offline = CommandLine()
HEAVY = {"flask", "werkzeug", "sqlalchemy", "marshmallow", "urllib3", "lark", "hcl2", "gmpy2", "msgspec"}


def paths(command, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from paths(command.get_command(context, name), (*path, name))


CLIENT_COMMANDS = {
    " ".join(path): command
    for path, command in paths(main)
    if path and COMMANDS[path[0]].startswith("commands.")
}


def imported_by(*words, **settings):
    command = [sys.executable, "-X", "importtime", "-m", "varstack", *words]
    done = subprocess.run(command, env=clean_environment(settings), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("name", CLIENT_COMMANDS)
def test_every_command_has_an_example_and_json(name):
    shown = offline(*name.split(), "--help").ok().out

    assert f"varstack {name}" in shown.partition("Example")[2]
    assert "--json" in shown or isinstance(CLIENT_COMMANDS[name], click.Group) or name == "completion"


@pytest.mark.parametrize(
    "words", [(), ("nope",), ("--nope",), ("tfvars",), ("module", "push"), ("env", "--nope")]
)
def test_a_usage_error_exits_with_1(words):
    offline(*words).misused()


def test_a_mistyped_command_gets_a_suggestion():
    assert "'explain'" in offline("explian").misused().err


def test_a_client_command_imports_neither_flask_nor_sqlalchemy():
    with StubServer(document({"items": [], "next": None})) as server:
        imported = imported_by("status", VARSTACK_URL=server.url, VARSTACK_TOKEN="token")

    assert "click" in imported
    assert imported & HEAVY == {"urllib3"}


def test_the_help_which_loads_every_command_imports_nothing_heavy():
    assert not imported_by("--help") & HEAVY


def test_check_loads_the_engine_but_nothing_of_the_server(tmp_path):
    (tmp_path / "main.tf").write_text('variable "a" { default = 1 }')
    imported = imported_by("check", str(tmp_path))

    assert "hcl2" in imported
    assert not imported & {"flask", "sqlalchemy"}


def completions(line, **settings):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_VARSTACK_COMPLETE": "bash_complete"}
    return [line.removeprefix("plain,") for line in offline(**words, **settings).ok().out.split()]


def test_commands_and_options_are_completed():
    assert completions("varstack exp") == ["explain", "export"]
    assert completions("varstack audit ver") == ["verify"]
    assert completions("varstack check --allow") == ["--allow-missing"]


def test_names_are_completed_from_the_service_if_it_can_be_asked():
    with StubServer(document({"items": [{"name": "prod"}, {"name": "qa"}], "next": None})) as server:
        assert completions("varstack set -e p", VARSTACK_URL=server.url, VARSTACK_TOKEN="token") == ["prod"]
    assert completions("varstack set -e p") == []


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_completion_script_calls_back(shell):
    assert f"_VARSTACK_COMPLETE={shell}_complete" in offline("completion", shell).ok().out
