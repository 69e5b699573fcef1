"""Slips of the hand that must not pass for a result, or be blamed on something else."""

import pytest

from tests.support.command_line import write_files

FETCH = ("tfvars", "-e", "prod", "-m", "app")


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (("history", "-e", "prd"), "environment_not_found"),
        (("audit", "-e", "prd"), "environment_not_found"),
        (("audit", "reads", "-e", "prd"), "environment_not_found"),
        (("status", "-m", "ap"), "module_not_found"),
        (("set", "-e", "prod/main", "size=1"), "invalid_name"),
        ((*FETCH, "-var-file", ""), "invalid_arguments"),
    ],
)
def test_a_wrong_name_is_said(cli, company, words, code):
    cli(*words).failed(code)


def test_a_deleted_environment_can_still_be_searched(cli, company):
    cli("env", "delete", "staging", "--yes").ok()

    assert "--all" in cli("history", "tags", "-e", "staging").ok().err


@pytest.mark.parametrize(
    "words",
    [
        ("module", "push", "app", "./app"),
        ("module", "push", "app", "."),
        ("set", "staging", "size=1", "-e", "prod"),
        ("explain", "size", "--revision", "0"),
        ("explain", "size", "-var", "size=1"),
        ("import", "a.tfvars", "--pattern", "{environment}.tfvars"),
        (*FETCH, "-o", "out.tfvars", "--format", "json"),
        (*FETCH, "-o", "out.tfvars.json", "--format", "hcl"),
    ],
)
def test_arguments_that_would_be_misread_are_refused(cli, company, words, monkeypatch, tmp_path):
    monkeypatch.chdir(write_files(tmp_path, {"a.tfvars": "", "main.tf": ""}))

    cli(*words).misused()


@pytest.mark.parametrize("words", [FETCH, ("audit", "export")])
def test_a_dash_for_the_output_is_stdout(cli, company, words, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    assert cli(*words, "-o", "-").ok().out == cli(*words).ok().out
    assert not (tmp_path / "-").exists()


def test_a_tokens_name_in_place_of_its_id_brings_the_id(cli):
    made = cli("token", "create", "deploy", "--role", "reader", "--json").ok().json

    assert made["id"] in cli("token", "revoke", "deploy").failed("not_found").err


def test_a_diff_with_the_past_compares_the_modules_that_were_used_then(cli, company):
    then = company.head_revision()
    company.upload("dns", 'variable "size" {}').ok()
    cli("env", "update", "prod", "--use", "dns").ok()
    cli("set", "-e", "prod", "size=6").ok()

    assert [item["module"] for item in cli("diff", f"prod@{then}", "prod", "--json").ok().json["items"]] == [
        "app"
    ]


@pytest.mark.parametrize(
    "name", ["varstack.json", "environments/prod/environment.json", "environments/prod/sets/main.json"]
)
def test_a_file_of_an_export_is_not_imported_as_tfvars(cli, company, tmp_path, name):
    cli("export", tmp_path / "out").ok()

    ran = cli("import", tmp_path / "out" / name, "-e", "staging", "--yes")

    assert "part of an export" in ran.failed("invalid_file").err
