import os
import subprocess

import pytest

from tests.support.command_line import clean_environment, write_files
from tests.support.programs import require_terraform
from varstack.cli.failures import CommandError
from varstack.cli.local_module import read_module


def test_what_may_hold_secrets_is_left_behind(tmp_path):
    secret = ["prod.tfvars", "sub/a.auto.tfvars.json", ".env", "terraform.tfstate.backup"]
    hidden = [".git/config", ".terraform/providers/x", ".DS_Store"]
    write_files(tmp_path, dict.fromkeys(["main.tf", "templates/user.tftpl", *secret, *hidden], ""))

    module = read_module(tmp_path)

    assert list(module.files) == ["main.tf", "templates/user.tftpl"]
    assert sorted(module.left_behind) == sorted([*secret, ".git/", ".terraform/"])


def test_a_saved_plan_is_left_behind_whatever_its_name(tmp_path):
    write_files(tmp_path, {"main.tf": 'variable "a" { default = 1 }'})
    environ = clean_environment({"CHECKPOINT_DISABLE": "1"})
    subprocess.run(
        [require_terraform(), "plan", "-out=saved"],
        cwd=tmp_path,
        env=environ,
        check=True,
        capture_output=True,
    )

    assert "saved" in read_module(tmp_path).left_behind


def test_a_link_brings_in_shared_configuration_but_no_secret(tmp_path):
    write_files(
        tmp_path, {"app/prod.tfvars": "", "app/notes": "", "common.tf": "shared", "key": "", "far/x": ""}
    )
    links = {
        "common.tf": "../common.tf",
        "copy": "notes",
        "values": "prod.tfvars",
        "key": "../key",
        "far": "../far",
    }
    for name, target in links.items():
        (tmp_path / "app" / name).symlink_to(target)
    os.mkfifo(tmp_path / "app/pipe")

    module = read_module(tmp_path / "app")

    assert module.files == {"common.tf": b"shared", "copy": b"", "notes": b""}
    assert sorted(module.left_behind) == ["far/", "key", "pipe", "prod.tfvars", "values"]


def test_as_text_it_lacks_binary_files(tmp_path):
    assert read_module(write_files(tmp_path, {"main.tf": "é", "logo.png": b"\xff"})).texts() == {
        "main.tf": "é"
    }


def test_configuration_that_cannot_be_read_is_never_just_left_out(tmp_path):
    write_files(tmp_path, {"main.tf": b"\xff"})
    with pytest.raises(CommandError, match=r"main\.tf is not valid UTF-8"):
        read_module(tmp_path).texts()

    (tmp_path / "broken.tf").symlink_to("gone")
    with pytest.raises(CommandError, match=r"broken\.tf"):
        read_module(tmp_path)


def test_a_folder_with_no_configuration_is_refused(tmp_path):
    with pytest.raises(CommandError) as caught:
        read_module(write_files(tmp_path, {"sub/main.tf": ""}))

    assert caught.value.code == "not_a_module"
