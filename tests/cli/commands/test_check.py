import pytest

from tests.support.command_line import CommandLine, write_files

offline = CommandLine()
MODULE = """
variable "size" { type = number }
variable "password" {
  sensitive = true
  validation {
    condition     = length(var.password) > 8
    error_message = "It is too short."
  }
}
variable "session" { ephemeral = true }
"""


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "app", {"main.tf": MODULE, "terraform.tfvars": 'password = "long-enough"'})


def test_it_resolves_in_terraforms_order(folder):
    write_files(
        folder, {"0.auto.tfvars": "size = 2", "a.auto.tfvars.json": '{"size": 3}', "x.tfvars": "size = 5"}
    )

    report = (
        offline("check", folder, "-var", "size=4", "-var-file=x.tfvars", "--json", TF_VAR_size="1").ok().json
    )

    size = report["variables"]["size"]
    assert [each["value"] for each in (size, *size["overridden"])] == [5, 4, 3, 2, 1]


def test_it_gives_all_problems_at_once_and_quotes_no_secret(folder):
    write_files(folder, {"terraform.tfvars": 'size = "many"\npassword = "hunter2"'})

    ran = offline("check", folder, "-v").failed("type_mismatch").failed("validation_failed")

    assert ("from terraform.tfvars:2" in ran.err, "hunter2" in ran.out + ran.err) == (True, False)
    assert ran.words[-1] == f"{folder} is not valid: 3 variables, 2 errors."


def test_a_value_that_lives_elsewhere_may_be_missing(folder, monkeypatch):
    monkeypatch.chdir(folder)

    offline("check").failed("missing_required")
    ran = offline("check", "--allow-missing").ok()
    assert (ran.out, ran.err) == ("app is valid: 3 variables.\n", "")


def test_an_ephemeral_variable_is_required_only_if_asked(folder):
    offline("check", folder, "-var", "size=1").ok()
    offline("check", folder, "-var", "size=1", "--ephemeral", "include").failed("missing_required")


def test_a_var_file_is_found_from_the_current_folder_too(folder, monkeypatch):
    monkeypatch.chdir(write_files(folder.parent, {"envs/prod.tfvars": "size = 1"}))

    offline("check", "app", "--var-file", "envs/prod.tfvars").ok()
    offline("check", "app", "--var-file", "envs/gone.tfvars").failed("file_error")


def test_a_broken_module_fails_at_its_line(folder):
    write_files(folder, {"other.tf": "\nlocals {"})

    assert "at other.tf:2" in offline("check", folder).failed("syntax_error").err


def test_an_error_in_a_local_is_told_once(folder):
    write_files(folder, {"other.tf": "locals { a = var.nope }"})

    ran = offline("check", folder, "--allow-missing")

    assert (ran.status, ran.err.count("other.tf:1")) == (1, 1)


def test_the_limits_are_settings_here_too(folder):
    offline("check", folder, "-var", "size=1", VARSTACK_MAX_UNPACKED_BYTES="10").failed("limit_exceeded")
