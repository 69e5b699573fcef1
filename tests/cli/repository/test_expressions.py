"""Files of expressions in a repository: finding them, checking them with no server, and syncing them."""

import pytest

from tests.support.command_line import write_files
from tests.support.outputs import NETWORK, WEB, publish, served
from tests.support.repositories import edit
from tests.support.running import Job, assignments

FILES = {
    "stacks/network/main.tf": NETWORK,
    "stacks/web/main.tf": WEB,
    "envs/prod/network.tfvars": 'cidr = "10.1.0.0/16"\n',
    "envs/prod/web.tfvars": "size = 2\n",
    "envs/prod/web.varstack.hcl": 'team = "pay"\nname = "${var.team}-${var.size}"\n'
    "vpc_id = output.network.vpc_id\n",
}


@pytest.fixture
def repository(offline, tmp_path):
    offline("init", write_files(tmp_path, FILES)).ok()
    return tmp_path


def test_init_finds_them_and_a_sync_gives_their_modules_the_prefix(cli, api, offline, repository):
    config = repository / "varstack.toml"
    config.write_text(f'prefix = "pay"\n{config.read_text()}')
    items = offline("check", "--all", repository, "--json").ok().json["items"]
    assert [item.get("waiting_for") for item in items] == [None, ["pay.network"]]
    assert [problem["code"] for problem in items[1]["diagnostics"]] == ["output_not_published", "deferred"]

    cli("sync", repository, "--yes").ok()
    publish(api, "prod", "pay.network", vpc_id="vpc-1").ok()

    assert served(api, module="pay.web") == {"name": "pay-2", "size": 2, "vpc_id": "vpc-1"}
    cli("sync", repository, "--dry-run", "--exit-code").ok()


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("tags = output.network.vpcid", "undeclared_reference"),
        ("tags = output.netwrok.vpc_id", "undeclared_reference"),
        ("tags = output.network.zones", "type_mismatch"),
        ("tags = var.tags", "cycle"),
        ("tags = uuid()", "function_not_allowed"),
        ("tags = local.tags", "invalid_reference"),
    ],
)
def test_a_check_with_no_server_names_the_line(offline, repository, line, code):
    write_files(repository, {"envs/prod/web.varstack.hcl": f"# A comment.\n{line}\n"})
    assert "web.varstack.hcl:2" in offline("check", "--all", repository).failed(code).err


def test_another_repositorys_output_is_left_to_the_service(offline, repository):
    write_files(repository, {"envs/prod/web.varstack.hcl": 'name = output["bank.dns"].zone\n'})
    assert "bank.dns is not in this repository" in offline("check", "--all", "-v", repository).ok().err


def test_a_tfvars_file_stays_constant(offline, repository):
    write_files(repository, {"envs/prod/web.tfvars": "size = var.other\n"})
    offline("check", "--all", repository).failed("invalid_reference")


def test_a_run_takes_expressions_and_the_names_that_they_read_from_the_checkout(cli, api, repository):
    path = repository / "envs/prod/web.varstack.hcl"
    path.write_text(path.read_text() + 'header = "Bearer ${var.session}"\n')
    cli("sync", repository, "--yes").ok()
    assert served(api, ephemeral="only") == {"header": "Bearer "}
    publish(api, vpc_id="vpc-1").ok()
    edit(path, '"pay"', '"bank"')
    job = Job(repository / "stacks/web", cli.settings)
    terraform = job.program("terraform")

    assert "for team" in job(terraform, "plan", options=("-e", "prod")).failed("checkout_differs").err
    tfvars = job(terraform, "plan", options=("-e", "prod", "--local")).ok().json["tfvars"]
    assert {'name = "bank-2"', 'vpc_id = "vpc-1"'} <= assignments(tfvars)


def test_a_file_of_expressions_that_no_pattern_names_is_not_passed_over_in_silence(offline, repository):
    write_files(repository, {"stacks/web/links.varstack.hcl": "size = 3\n"})
    checked = offline("check", "--all", repository, "--json").ok().json
    assert "stacks/web/links.varstack.hcl" in [item["path"] for item in checked["not_read"]]
    assert "links.varstack.hcl is not read" in offline("check", "--all", repository).ok().err
