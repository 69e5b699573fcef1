"""A program that can't be used is missing, so the tests that need it skip."""

import pytest

from tests.support import programs


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a script first on the PATH of a checkout that has no `.tools`."""
    monkeypatch.setattr(programs, "ROOT", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.delenv("CI", raising=False)

    def write_script(name, text, interpreter="/bin/sh"):
        (tmp_path / name).write_text(f"#!{interpreter}\n{text}\n")
        (tmp_path / name).chmod(0o755)
        return str(tmp_path / name)

    return write_script


@pytest.mark.parametrize("name", ["python3.10", "terraform", "initdb", "chromium", "jq"])
def test_a_shim_that_fails_is_missing(install, name):
    install(name, f"echo 'pyenv: {name}: command not found' >&2; exit 127")

    with pytest.raises(pytest.skip.Exception, match=f"exits with 127 and says 'pyenv: {name}"):
        programs.require(name)


def test_a_script_whose_interpreter_is_gone_is_missing(install):
    install("vault", "", interpreter="/nowhere/python")

    with pytest.raises(pytest.skip.Exception, match="vault does not run"):
        programs.require("vault")


@pytest.mark.parametrize(
    ("name", "wrong", "right"),
    [
        ("python3.10", "Python 3.11.7", "Python 3.10.13"),
        ("terraform", "Terraform v1.15.50", "Terraform v1.15.5"),
        ("tofu", "OpenTofu v1.6.0", "OpenTofu v1.11.5"),
        ("terragrunt", "terragrunt version v0.45.2", "terragrunt version v1.0.6"),
        ("initdb", "initdb (PostgreSQL) 9.6.24", "initdb (PostgreSQL) 17.2"),
    ],
)
def test_the_wrong_version_is_missing(install, name, wrong, right):
    install(name, f"echo '{wrong}'")
    other = install("other", f"echo '{right}'")

    with pytest.raises(pytest.skip.Exception, match=f"{name} must be"):
        programs.require(name)
    assert programs.require(name, other) == other


def test_in_ci_a_missing_program_is_a_failure(install, monkeypatch):
    install("jq", "exit 1")
    monkeypatch.setenv("CI", "true")

    with pytest.raises(pytest.fail.Exception, match="in CI no test may skip"):
        programs.require("jq")
