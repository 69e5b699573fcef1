"""A version that the first release stored, without some of its files, doesn't start to fail."""

import pytest

from tests.release.released import CURRENT
from tests.support.api import ADMIN_TOKEN, KEY, Api
from tests.support.archives import tar_gz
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
    assert "No changes" in CURRENT.run(client, run[0], "--local", "--root", folder, *run[1:], "plan")


@pytest.mark.parametrize("name", MODULES)
def test_it_is_the_same_content_when_pushed_again_with_its_children(upgraded, name):
    client, folder = upgraded

    assert "Nothing to change" in CURRENT.run(
        client, "module", "push", name, "1.0.0", folder / name, "--root", folder
    )


def test_its_status_is_still_green(upgraded):
    assert "not valid" not in CURRENT.run(upgraded[0], "status")


def test_a_rule_in_a_whole_child_still_holds_and_a_doubtful_child_is_named(upgraded):
    api = Api.of_url(upgraded[0]["VARSTACK_URL"])

    def codes(module):
        return {item["code"] for item in api.resolve("prod", module, values={"size": 0})["diagnostics"]}

    assert "validation_failed" in codes("broken-example")
    assert codes("linked-data") == {"deferred"}
    for module in MODULES.keys() - {"broken-example", "linked-data"}:
        assert codes(module) == {"child_not_read"}, module


def test_what_its_command_line_pushed_to_the_second_release_is_still_served(
    release, second_release, upgraded, fresh, api_on, tmp_path
):
    with second_release.serve(fresh, tmp_path / "log") as server:
        client = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN}
        release.run(client, "module", "push", "app", "1.0.0", upgraded[1] / "linked-variables")
        server.api.environment("prod").ok()
        server.api.put_set("prod/main", {"size": 2}).ok()
        assert server.stop() == 0

    assert api_on(fresh).tfvars("prod", "app").ok().json == {"size": 2}


@pytest.mark.parametrize("agent", ["curl/8.5.0", "varstack/0.1.0"])
def test_the_verdict_is_the_same_whichever_program_asks(upgraded, agent):
    api, headers = Api.of_url(upgraded[0]["VARSTACK_URL"]), {"User-Agent": agent}
    failing = {**CALLER, "db/main.tf": ruled("var.size > 5")}
    incomplete = {**CALLER, "db/main.tf": ""}

    api.post("/resolve", {"module_files": failing, "reveal": True}, headers=headers).refused(
        422, "invalid_variables"
    )
    api.post("/resolve", {"module_files": incomplete}, headers=headers).refused(422, "invalid_module")
    api.put("/modules/new/versions/1", data=tar_gz(incomplete), headers=headers).refused(
        422, "invalid_module"
    )
