"""What git ignores is never synced, and a git that fails is not taken to have said no."""

import os

import pytest

from tests.support.command_line import write_files
from tests.support.repositories import commit, edit, git


def size(api):
    return api.tfvars("staging", "web", {"values": {"image_tag": "1"}}, defaults="include")["size"]


def test_an_ignored_file_is_left_out_though_a_pattern_fits_it(cli, api, shop):
    (shop / ".gitignore").write_text("envs/staging/web.tfvars\nterraform.tfvars\noverride.tf\n")
    private = {"terraform.tfvars": "size = 66", "override.tf": 'variable "size" { default = 77 }'}
    commit(write_files(shop / "stacks/web", private).parents[1])

    ran = cli("sync", shop, "--yes").ok()

    assert (size(api), "envs/staging/web.tfvars is not read, because git ignores it" in ran.err) == (1, True)


@pytest.mark.parametrize("kind", ["submodule", "link"])
def test_it_is_left_out_beside_a_submodule_or_a_linked_folder(offline, shop, tmp_path, kind):
    write_files(shop, {".gitignore": "secret.auto.tfvars\n", "stacks/dns/secret.auto.tfvars": 'zone = "x"'})
    (shop / "varstack.toml").unlink()
    commit(shop)
    if kind == "link":
        (shop / "more").symlink_to("envs")
    else:
        commit(write_files(tmp_path / "other", {"qa/web.tfvars": "size = 3"}))
        git(shop, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "other", "more")

    layout = offline("init", shop, "--json").ok().json

    assert "git ignores it" in layout["unplaced"]["stacks/dns/secret.auto.tfvars"]


def test_a_link_to_an_ignored_file_is_left_out(cli, api, shop):
    write_files(shop, {".gitignore": "private/\n", "private/web.tfvars": "size = 66"})
    (shop / "envs/staging/web.tfvars").unlink()
    (shop / "envs/staging/web.tfvars").symlink_to("../../private/web.tfvars")
    commit(shop)
    cli("sync", shop, "--yes").ok()
    assert size(api) == 1


@pytest.mark.parametrize("words", [["sync", "--yes"], ["check", "--all"]])
def test_if_git_refuses_the_checkout_so_does_the_command(cli, api, shop, words):
    commit(shop)
    cli("sync", shop, "--yes").ok()
    edit(shop / "envs/staging/web.tfvars", "2", "3")

    ran = cli(
        *words,
        shop,
        GIT_TEST_ASSUME_DIFFERENT_OWNER="1",
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_CONFIG_NOSYSTEM="1",
    )

    assert ("dubious ownership" in ran.failed("git_failed").err, size(api)) == (True, 2)
