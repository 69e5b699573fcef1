"""Workspaces, and what a repository's pipelines spell out."""

import pytest

from tests.support.command_line import write_files

SIZE = 'variable "size" { default = 1 }\n'
TABLE = "{ dev = 1, prod = 2 }"


def pairs(offline, folder, files):
    offline("init", write_files(folder, files)).ok()
    items = offline("check", "--all", folder, "--json").json["items"]
    return {(item["environment"], item["path"]): item for item in items}


@pytest.mark.parametrize(
    ("files", "workspaces"),
    [
        ({"a.tf": f"locals {{\n all = {TABLE}\n own = local.all[terraform.workspace]\n}}"}, "dev prod"),
        (
            {
                "a.tf": 'variable "m" {}\nlocals { a = lookup(var.m.x, local.w) }',
                "b.tf": "locals { w = lower(terraform.workspace) }",
                "terraform.tfvars": f"m = {{ x = {TABLE} }}",
            },
            "dev prod",
        ),
        (
            {"a.tf": 'locals { a = file("${path.module}/c/${terraform.workspace}.yml") }', "c/blue.yml": ""},
            "blue",
        ),
        ({"a.tf": 'locals { a = terraform.workspace == "prod" }'}, "default prod"),
        (
            {
                "a.tf": "locals { a = terraform.workspace }",
                "Makefile": "a:\n\tterraform workspace select -or-create qa",
            },
            "qa",
        ),
    ],
)
def test_a_root_is_a_pair_for_each_workspace_that_is_named(offline, tmp_path, files, workspaces):
    items = pairs(offline, tmp_path, files).values()
    assert [(item["environment"], item["workspace"]) for item in items] == [
        (name, name) for name in workspaces.split()
    ]


@pytest.mark.parametrize(
    "values", [["terraform.tfvars"], ["prod.tfvars", "default.tfvars"], ["prod.tfvars", "dev.tfvars"]]
)
def test_a_rule_that_fails_in_one_workspace_is_an_error_there(offline, tmp_path, values):
    rule = 'condition = terraform.workspace != "prod" || var.size > 1\n error_message = "Too small."'
    files = {"main.tf": f'variable "size" {{\n validation {{\n {rule}\n}}\n}}'}
    items = pairs(offline, tmp_path, files | dict.fromkeys(values, "size = 1"))
    assert [pair for pair, item in items.items() if not item["valid"]] == [("prod", ".")]


def test_files_rank_as_a_command_passes_them(offline, tmp_path):
    files = {
        "main.tf": SIZE,
        "vars/prod.tfvars": "size = 2",
        "vars/common.tfvars": "size = 3",
        "Makefile": "plan:\n\tterraform plan -var-file=vars/$(ENV).tfvars \\\n -var-file vars/common.tfvars",
    }
    assert pairs(offline, tmp_path, files)["prod", "."]["files"] == ["vars/prod.tfvars", "vars/common.tfvars"]


def test_a_file_is_for_the_root_that_a_command_passes_it_to(offline, tmp_path):
    files = {
        "web/main.tf": SIZE,
        "dns/main.tf": SIZE,
        "vars/prod.tfvars": "size = 2",
        ".github/a.yml": "run: terraform -chdir=dns plan -var-file=../vars/${{ matrix.env }}.tfvars",
    }
    assert {pair: item["files"] for pair, item in pairs(offline, tmp_path, files).items()} == {
        ("prod", "dns"): ["vars/prod.tfvars"],
        ("default", "web"): [],
    }


def test_a_shared_file_is_not_for_a_root_whose_list_lacks_it(offline, tmp_path):
    files = {f"{root}/main.tf": SIZE for root in ("web", "dns", "account")}
    files |= dict.fromkeys(["vars/prod.tfvars", "account/prod.tfvars", "vars/prod.extra.tfvars"], "size = 2")
    files["run.sh"] = """dir="$top/vars"
        files=(
          "account/$env.tfvars"
          "$dir/$env.extra.tfvars"
        )
        terraform plan -var-file "$dir/prod.tfvars"
    """
    assert "vars/prod.tfvars" not in pairs(offline, tmp_path, files)["prod", "account"]["files"]
