"""Workspaces, OpenTofu's files and functions, links and ignored files, from the folder to the plan."""

import pytest

from tests.support.modules import variable
from tests.support.programs import require, require_terraform

LOCAL = {"options": ("-e", "prod", "-m", "app", "--local")}
STORED = {"options": ("-e", "prod", "-m", "app")}
either_way = pytest.mark.parametrize("way", [LOCAL, STORED], ids=["local", "pushed"])


def ruled(name, condition, *more):
    return variable(name, *more, f'validation {{\ncondition = {condition}\nerror_message = "No."\n}}')


@pytest.fixture
def push(api, cli, job):
    def push_files(files, *options, stored=None):
        job.write(files)
        pushed = cli("module", "push", "app", "1.0.0", job.folder, *options).ok()
        api.environment("prod").ok()
        api.put_set("prod/main", stored).ok()
        return pushed

    return push_files


@either_way
def test_a_rule_reads_the_workspace_that_terraform_uses(push, job, engine, way):
    push({"main.tf": ruled("stage", "var.stage == terraform.workspace")})

    job(engine, "plan", "-var", "stage=blue", TF_WORKSPACE="blue", **way).ok()
    job(engine, "plan", "-var", "stage=blue", **way).failed("validation_failed")
    job("env", "TF_WORKSPACE=blue", engine, "plan", "-var", "stage=blue", **way).ok()
    job(engine, "workspace", "new", "green", **way).ok()
    job(engine, "plan", "-var", "stage=green", **way).ok()


@either_way
def test_a_folder_may_have_only_tofu_files(push, job, way):
    push({"main.tofu": variable("size") + 'output "size" { value = var.size }'}, stored={"size": 3})

    assert "size = 3" in job(require("tofu"), "plan", "-no-color", **way).ok().out


@either_way
def test_a_rule_may_call_opentofus_own_functions(push, job, way):
    pushed = push({"main.tf": ruled("subnet", 'cidrcontains("10.0.0.0/8", var.subnet)')})

    assert "(unknown_function)" in pushed.err
    job(require("tofu"), "plan", "-var=subnet=10.1.0.0/16", **way).ok()
    job(require("tofu"), "plan", "-var=subnet=11.1.0.0/16", **way).failed("validation_failed")


def test_a_variable_that_only_a_tofu_file_declares_gets_its_stored_value(push, job):
    own = variable("zone", 'default = "a"') + 'output "zone" { value = var.zone }'
    push({"main.tf": "", "main.tofu": own}, stored={"zone": "b"})

    assert 'zone = "b"' in job(require("tofu"), "plan", "-no-color").ok().out


@pytest.mark.parametrize("name", ["tofu", "tf"])
def test_a_value_for_a_tofu_file_that_was_not_pushed_is_never_dropped_silently(push, job, name):
    push({"main.tf": ""}, stored={"zone": "b"})
    job.write({"more.tofu": variable("zone", 'default = "a"'), "prod.tfvars": 'zone = "c"'})

    assert "(module_differs)" in job(job.program(name), "plan").ok().err
    job(job.program(name), "plan", "-var-file=prod.tfvars").failed("module_differs")
    job(job.program(name), "plan", "-var=zone=c").failed("undeclared")


def test_a_script_may_be_opentofu_so_a_tofu_files_value_is_not_dropped_silently(push, job):
    push({"main.tf": "", "more.tofu": variable("zone", 'default = "a"'), "prod.tfvars": 'zone = "c"'})

    for way in (LOCAL, STORED):
        assert (
            "--dialect"
            in job(job.program("tf"), "plan", "-var-file=prod.tfvars", **way).failed("module_differs").err
        )


@either_way
@pytest.mark.parametrize("in_work_tree", [False, True])
def test_a_linked_file_is_read_or_else_unknown(push, job, way, in_work_tree):
    job.write({"../shared/labels.json": '["a"]', **({"../.git/HEAD": ""} if in_work_tree else {})})
    (job.folder / "labels.json").symlink_to("../shared/labels.json")
    push({"main.tf": ruled("label", 'contains(jsondecode(file("labels.json")), var.label)')})

    job(require_terraform(), "plan", "-var=label=a", **way).ok()
    refused = job(require_terraform(), "plan", "-var=label=b", **way)
    assert (refused.status, "(validation_failed)" in refused.err) == (1, in_work_tree)


def test_what_is_ignored_is_not_sent_and_a_refusal_for_size_names_the_largest(api, push, job, stand_in):
    scripts = {f"lambda/{number}.js": str(number) * 3_000_000 for number in range(4)}
    push({"main.tf": "", ".terraformignore": "lambda/", "lambda/key.pem": "secret", **scripts})

    assert api.get("/modules/app/versions/1.0.0")["files"] == ["main.tf"]
    job(stand_in, "plan", **LOCAL).ok()
    job.write({"main.tf": 'locals { all = [for each in fileset(".", "lambda/*.js") : file(each)] }'})
    job(stand_in, "plan", **LOCAL).ok()
    job.write({".terraformignore": ""})
    assert "lambda/0.js (3,000,000 bytes)" in job(stand_in, "plan", **LOCAL).err


def test_a_childs_rule_stops_a_run_unless_it_is_targeted(push, job, stand_in):
    call = 'module "db" {\nsource = "./db"\nsize = var.size\n}'
    push({"main.tf": variable("size") + call, "db/main.tf": ruled("size", "var.size < 9")})

    assert "module.db" in job(stand_in, "plan", "-var=size=9").failed("validation_failed").err
    job(stand_in, "plan", "-var=size=9", "-target=a.b").ok()
