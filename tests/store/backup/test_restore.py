import gzip
import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.support.api import Api
from tests.support.operating import (
    STOCKED,
    chain_is_whole,
    failed,
    fetched,
    operate,
    set_size,
    stock,
    succeeded,
)
from varstack.resources import shipped
from varstack.store import migrating
from varstack.store.backup import restoring
from varstack.store.crypto.keyring import new_key
from varstack.store.database import fence
from varstack.store.database.connections import UnavailableError


@pytest.fixture
def backup(api, environ, tmp_path):
    fetched(stock(api))
    succeeded(operate(environ, "backup", tmp_path / "backup.gz"))
    return tmp_path / "backup.gz"


def test_data_is_replaced_only_when_asked_and_a_running_service_follows(api, environ, backup):
    lost = set_size(api, 2).ok()["revision"]
    assert "--replace" in failed(operate(environ, "restore", backup))
    assert fetched(api)["size"] == 2

    succeeded(operate(environ, "restore", backup, "--replace"))
    assert len(api.items("/audit/reads")) == 2
    assert fetched(api) == STOCKED
    api.tfvars("prod", "app", revision=lost).refused(404, "revision_not_found")
    assert set_size(api, 3).ok()["revision"] > lost
    assert chain_is_whole(api)


@pytest.mark.parametrize("database", ["sqlite"])
def test_no_revision_is_given_out_twice_whichever_backup_is_restored(api, environ, backup, empty, api_on):
    later = backup.with_name("later.gz")
    given = [set_size(api, 2).ok()["revision"]]
    succeeded(operate(environ, "backup", later))
    given.append(set_size(api, 3).ok()["revision"])
    for file in (backup, backup, later):
        settings = empty("sqlite")
        succeeded(operate(settings, "restore", file))
        restored = api_on(settings)
        given += [restored.head_revision(), set_size(restored, 4).ok()["revision"]]
    assert given == sorted(set(given))
    assert given[-1] < 2**53


def test_a_token_revoked_since_the_backup_stays_revoked(api, environ, backup):
    kept, leaked = api.as_role("reader"), api.as_role("writer")
    succeeded(operate(environ, "backup", backup))
    api.delete(f"/tokens/{leaked.get('/whoami')['id']}").ok()
    assert "Revoked the token writer" in succeeded(operate(environ, "restore", backup, "--replace"))
    leaked.get("/whoami").refused(401, "unauthorized")
    kept.get("/whoami").ok()
    assert chain_is_whole(api)


def test_every_token_can_be_revoked_and_the_operator_gets_back_in(api, environ, backup):
    succeeded(operate(environ, "restore", backup, "--replace", "--revoke-tokens"))
    api.get("/whoami").refused(401, "unauthorized")
    made = operate(environ, "token", "create", "rescue", "--role", "admin")
    succeeded(made)
    assert fetched(Api(api.send, made.stdout.strip())) == STOCKED


def test_a_restore_that_fails_at_its_end_changes_nothing(api, environ, backup, monkeypatch):
    set_size(api, 2).ok()
    replace_with = restoring.RestoreTarget.replace_with

    def fail_afterwards(target, staged):
        replace_with(target, staged)
        raise UnavailableError("The disk is full.")

    monkeypatch.setattr(restoring.RestoreTarget, "replace_with", fail_afterwards)
    assert "The disk is full." in failed(operate(environ, "restore", backup, "--replace"))
    assert fetched(api)["size"] == 2
    assert chain_is_whole(api)


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_service_of_another_installation_is_not_ready_until_it_restarts(backup, empty, api_on):
    settings = empty("sqlite")
    running = api_on(settings)
    succeeded(operate(settings, "restore", backup, "--replace"))
    running.send("GET", "/readyz", {}, None).refused(503, "unavailable")
    assert fetched(api_on(settings)) == STOCKED


def _resealed(old, new):
    """A change after which the file's own checksum is right again."""

    def change(packed):
        *lines, _ = gzip.decompress(packed).replace(old, new, 1).splitlines(keepends=True)
        end = {"line": "end", "sha256": hashlib.sha256(b"".join(lines)).hexdigest()}
        return gzip.compress(b"".join(lines) + json.dumps(end).encode())

    return change


def _unpacked(change):
    return lambda packed: gzip.compress(change(gzip.decompress(packed)))


DAMAGE = {
    "empty": (lambda _: b"", "is not a file that `varstack backup` wrote"),
    "half": (lambda packed: packed[: len(packed) // 2], "cut short"),
    "last byte gone": (lambda packed: packed[:-1], "cut short"),
    "a bit flipped": (lambda packed: packed[:900] + bytes([packed[900] ^ 1]) + packed[901:], "damaged"),
    "last line gone": (_unpacked(lambda text: text[: text.rindex(b"{")]), "cut short"),
    "twice over": (lambda packed: packed * 2, "checksum"),
    "edited": (_unpacked(lambda text: text.replace(b'"admin"', b'"other"', 1)), "checksum"),
    "forged": (_resealed(b'"set.create"', b'"set.update"'), "audit chain fails from revision 4"),
    "unknown table": (_resealed(b'"table":"sets"', b'"table":"what"'), "don't fit"),
    "newer format": (_resealed(b'"format":1', b'"format":2'), "newer varstack"),
    "newer tables": (_resealed(b'"state":"', b'"state":"9'), "newer varstack"),
    "from the future": (_resealed(b'"taken_at":"2', b'"taken_at":"3'), "clock"),
}


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_damaged_backup_is_refused_before_anything_is_made(backup, fresh):
    whole = backup.read_bytes()
    for name, (damage, message) in DAMAGE.items():
        backup.write_bytes(damage(whole))
        assert message in failed(operate(fresh, "restore", backup)), name
        assert not Path(fresh["VARSTACK_DATA_DIR"]).exists(), name


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_restore_needs_the_backups_key_and_makes_none(backup, fresh):
    assert "wasn't given" in failed(operate(fresh | {"VARSTACK_KEYS": new_key()}, "restore", backup))
    assert "is missing" in failed(operate(fresh | {"VARSTACK_KEYS": ""}, "restore", backup))
    assert not Path(fresh["VARSTACK_DATA_DIR"]).exists()


LATER_MIGRATION = """
from alembic import op

revision = "later"
down_revision = {previous!r}


def upgrade():
    op.execute("UPDATE reads SET request_id = 'migrated'")
"""


@pytest.mark.parametrize("database", ["sqlite"])
def test_the_rows_of_an_older_backup_go_through_later_migrations(
    backup, fresh, api_on, tmp_path, monkeypatch
):
    folder = shutil.copytree(shipped("migrations"), tmp_path / "migrations")
    previous = migrating.known_versions("reads")[0]
    (folder / "reads/later.py").write_text(LATER_MIGRATION.format(previous=previous))
    monkeypatch.setattr(fence, "shipped", lambda _: folder)
    succeeded(operate(fresh, "restore", backup))
    assert [read["request_id"] for read in api_on(fresh).items("/audit/reads")] == ["migrated"]
