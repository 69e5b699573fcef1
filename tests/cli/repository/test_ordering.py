import shutil

import pytest

from tests.support.repositories import commit, edit, git
from varstack.cli.repository.syncing.request import SyncClient

TIME = 1_800_000_000


def size(api):
    return api.get("/environments/staging/sets/web")["variables"]["size"]["value"]


@pytest.fixture
def checkout(shop, tmp_path):
    """Gives a clone at one of four commits, whose sizes are 2, 3, 4 and 2 again."""
    commit(shop)
    git(shop, "tag", "0")
    for number, (old, new) in enumerate(("23", "34", "42"), 1):
        edit(shop / "envs/staging/web.tfvars", old, new)
        commit(shop, TIME + number)
        git(shop, "tag", number)

    def clone(number, *options):
        git(tmp_path, "clone", *options, "--branch", number, f"file://{shop}", f"at{number}")
        return tmp_path / f"at{number}"

    return clone


@pytest.mark.parametrize("options", [[], ["--depth=1"]])
def test_an_older_commit_cannot_undo_a_newer_one(cli, api, checkout, options):
    older = checkout(1, *options)
    for folder in (checkout(0, *options), checkout(2)):
        cli("sync", folder, "--yes").ok()

    cli("sync", older, "--yes", "--force").failed("older_commit")

    assert ("(older_commit)" in cli("sync", older, "--dry-run").ok().err, size(api)) == (True, 4)
    cli("sync", older, "--yes", "--allow-older").ok()
    assert size(api) == 3


def test_a_shallow_clone_must_show_that_it_follows_whatever_its_time(cli, api, checkout):
    stale = checkout(0, "--depth=1")
    for number in (1, 2):
        cli("sync", checkout(number, "--depth=1"), "--yes").ok()
    commit(stale, TIME + 100)

    assert ("--unshallow" in cli("sync", stale, "--yes").failed("older_commit").err, size(api)) == (True, 4)


def test_a_commit_that_changed_nothing_counts_too(cli, checkout):
    first = checkout(0)
    for folder in (first, checkout(3), first):
        cli("sync", folder, "--yes").ok()
    cli("sync", checkout(2), "--yes").failed("older_commit")


def test_a_branch_that_lacks_the_last_commit_and_a_copy_without_git_are_refused(cli, checkout):
    branch = checkout(0)
    cli("sync", checkout(1), "--yes").ok()
    commit(branch, TIME + 100)
    cli("sync", branch, "--yes").failed("older_commit")
    shutil.rmtree(branch / ".git")
    cli("sync", branch, "--yes").failed("older_commit")


@pytest.mark.parametrize(("slow", "quick", "status"), [(1, 2, 1), (2, 1, 0)])
def test_of_two_at_once_the_newer_wins(cli, api, checkout, monkeypatch, slow, quick, status):
    cli("sync", checkout(0), "--yes").ok()
    save = SyncClient.save

    def overtaken(request, **options):
        monkeypatch.setattr(SyncClient, "save", save)
        cli("sync", checkout(quick), "--yes").ok()
        return save(request, **options)

    monkeypatch.setattr(SyncClient, "save", overtaken)
    assert (cli("sync", checkout(slow), "--yes").status, size(api)) == (status, 4)


def test_a_write_since_the_preview_is_not_overwritten(cli, api, shop, monkeypatch):
    cli("sync", shop, "--yes").ok()
    edit(shop / "envs/staging/web.tfvars", "2", "3")
    save = SyncClient.save

    def overtaken(request, **options):
        api.patch_set("staging/web", {"size": {"value": 9}}, force=True).ok()
        return save(request, **options)

    monkeypatch.setattr(SyncClient, "save", overtaken)
    cli("sync", shop, "--yes").failed("etag_mismatch")
    assert size(api) == 9
