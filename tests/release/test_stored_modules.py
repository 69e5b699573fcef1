"""A version that the first release stored, without some of its files, doesn't start to fail."""

import pytest

from tests.release.released import CURRENT
from tests.support.api import ADMIN_TOKEN, KEY
from tests.support.command_line import write_files
from tests.support.programs import require, require_terraform
from tests.support.running import QUIET_TERRAFORM

ROOT = 'variable "size" { default = 1 }\nmodule "db" {\nsource = "%s"\nsize = var.size\n}\n'
CALLER = {"main.tf": ROOT % "./db"}


def ruled(condition):
    return f'variable "size" {{\nvalidation {{\ncondition = {condition}\nerror_message = "No."\n}}\n}}\n'


IN_FILE = ruled('contains(jsondecode(file("${path.module}/sizes.json")), var.size)')
# By a module's name: its files, and its links.
MODULES = {
    "outside": ({"main.tf": ROOT % "../outside-db", "../outside-db/main.tf": ruled("var.size > 0")}, {}),
    "linked-variables": (
        {**CALLER, "db/main.tf": "locals { twice = var.size * 2 }", "../size.tf": ruled("var.size > 0")},
        {"db/size.tf": "../../size.tf"},
    ),
    "linked-data": (
        {**CALLER, "db/main.tf": IN_FILE, "../sizes.json": "[1]"},
        {"db/sizes.json": "../../sizes.json"},
    ),
    "linked-folder": ({**CALLER, "../real-db/main.tf": ruled("var.size > 0")}, {"db": "../real-db"}),
    "broken-example": ({**CALLER, "db/main.tf": ruled("var.size > 0"), "examples/main.tf": "broken {"}, {}),
    "tofu-function": ({**CALLER, "db/main.tf": ruled('var.size == tonumber(urldecode("%31"))')}, {}),
    "tofu-twin": ({**CALLER, "db/main.tf": ruled("var.size > 5"), "db/main.tofu": ruled("var.size > 0")}, {}),
}


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    """The client's settings for today's service, and the folder that has the modules."""
    folder = tmp_path_factory.mktemp("modules")
    settings = {"VARSTACK_DATA_DIR": str(tmp_path_factory.mktemp("data")), "VARSTACK_KEYS": KEY}
    settings["VARSTACK_ADMIN_TOKEN"] = ADMIN_TOKEN
    with release.serve(settings, folder / "log") as server:
        client = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN, **QUIET_TERRAFORM}
        for name, (files, links) in MODULES.items():
            write_files(folder / name, files)
            for link, target in links.items():
                (folder / name / link).symlink_to(target)
            release.run(client, "module", "push", name, "1.0.0", folder / name)
        server.api.environment("prod", uses=dict.fromkeys(MODULES, "1.0.0")).ok()
        assert server.stop() == 0
    with CURRENT.serve(settings, folder / "log") as server:
        yield client | {"VARSTACK_URL": server.url}, folder


@pytest.mark.parametrize("name", MODULES)
def test_it_still_plans_by_either_command_line(release, upgraded, name):
    client, folder = upgraded
    program = require("tofu") if name.startswith("tofu") else require_terraform()
    run = ("run", "-e", "prod", "-m", name, "--", program, f"-chdir={folder / name}")

    CURRENT.run(client, *run, "init")
    for command_line in (CURRENT, release):
        assert "No changes" in command_line.run(client, *run, "plan")
    assert "No changes" in release.run(client, run[0], "--local", *run[1:], "plan")


@pytest.mark.parametrize("name", MODULES)
def test_it_is_the_same_content_when_pushed_again_with_its_children(upgraded, name):
    client, folder = upgraded

    assert "Nothing to change" in CURRENT.run(
        client, "module", "push", name, "1.0.0", folder / name, "--root", folder
    )


def test_its_status_is_still_green(upgraded):
    assert "not valid" not in CURRENT.run(upgraded[0], "status")


def test_the_released_run_still_plans_a_target_beside_a_child_that_would_fail(release, upgraded):
    client, folder = upgraded
    files = {
        "main.tf": CALLER["main.tf"] + '\nresource "terraform_data" "other" {}',
        "db/main.tf": ruled("var.size > 5"),
    }
    root = write_files(folder / "targeted", files)
    CURRENT.run(client, "module", "push", "targeted", "1.0.0", root)
    CURRENT.run(client, "env", "create", "anything")
    run = ("run", "-e", "anything", "-m", "targeted", "--", require_terraform(), f"-chdir={root}")
    CURRENT.run(client, *run, "init")

    CURRENT.run(client, *run, "plan", status=1)
    assert "1 to add" in release.run(client, *run, "plan", "-target=terraform_data.other")
