"""Running the operator's commands, and waiting for what a real process does."""

import subprocess
import time

import pytest
from click.testing import CliRunner

from tests.support.server import VARSTACK, environment_with
from varstack.cli.main import main

WAIT_SECONDS = 60
STOCKED = {"size": 1, "password": "correct horse battery staple"}


def operate(settings, *arguments):
    """The command in this process, with `settings` as its only VARSTACK_ variables."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.environ", environment_with(settings))
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def succeeded(result):
    assert result.exit_code == 0, result.output
    return result.output


def failed(result):
    assert result.exit_code == 1, result.output
    return result.stderr


def launch(settings, *arguments):
    """The command in a process of its own."""
    return subprocess.Popen(
        [*VARSTACK, *map(str, arguments)],
        env=environment_with(settings),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def eventually(look):
    """The first true thing that `look` gives."""
    deadline = time.monotonic() + WAIT_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def stock(api):
    """A module, and an environment with a plain value and a secret for it."""
    api.upload("app", 'variable "size" {}\nvariable "password" { sensitive = true }').ok()
    api.environment("prod").ok()
    api.put_set("prod/main", STOCKED).ok()
    return api


def set_size(api, size):
    return api.patch_set("prod/main", {"size": {"value": size}})


def fetched(api, **query):
    return api.tfvars("prod", "app", **query).ok().json


def chain_is_whole(api):
    return api.get("/audit/verify").ok()["ok"]
