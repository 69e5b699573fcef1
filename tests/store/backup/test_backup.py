import base64
import gzip
import itertools
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.api import KEY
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
from varstack.store.backup import taking as backing_up

FORMAT_1 = Path(__file__).with_name("format_1.jsonl")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups/backup.gz"


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_restores_on_either_database(api, environ, file, empty, api_on, target):
    first = stock(api).head_revision()
    set_size(api, 10**40).ok()
    api.put_set("prod/other", {"gone": "for good"}).ok()
    api.post("/environments/prod/sets/other/purge", {"variables": ["gone"]}).ok()
    reader = api.as_role("reader")
    values = fetched(api)
    trail, reads = api.items("/audit"), api.items("/audit/reads")
    succeeded(operate(environ, "backup", file))

    settings = empty(target)
    succeeded(operate(settings, "restore", file))
    restored = api_on(settings)

    restore, *earlier = restored.items("/audit")
    assert (restore["action"], restore["actor"], earlier) == ("database.restore", "operator", trail)
    assert restored.items("/audit/reads") == reads
    assert fetched(restored) == values
    assert fetched(restored, revision=first) == STOCKED
    assert len(restored.items("/audit/reads")) == len(reads) + 2
    assert type(api)(restored.send, reader.token).get("/whoami").ok()["name"] == "reader"
    assert set_size(restored, 3).ok()["revision"] == restore["revision"] + 1
    assert chain_is_whole(restored)


def test_a_backup_is_private_holds_no_secret_and_says_that_it_needs_the_key(api, environ, file):
    stock(api)
    said = succeeded(operate(environ, "backup", file))
    assert "holds no keys" in said
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert list(file.parent.iterdir()) == [file]
    content = gzip.decompress(file.read_bytes())
    for secret in (KEY, api.token, STOCKED["password"], base64.b64decode(KEY).hex()):
        assert secret.encode() not in content


def test_a_backup_taken_during_writes_is_of_one_revision(api, environ, file, empty, api_on):
    stock(api)
    done = threading.Event()

    def write():
        for size in itertools.takewhile(lambda _: not done.is_set(), itertools.count(2)):
            set_size(api, size).ok()
            fetched(api)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        said = succeeded(operate(environ, "backup", file))
        done.set()
    writing.result()
    settings = empty("sqlite")
    succeeded(operate(settings, "restore", file))
    restored = api_on(settings)
    revision = restored.get("/audit", limit=2).ok()["items"][1]["revision"]
    assert f"revision {revision} " in said
    assert all(read["revision"] <= revision for read in restored.items("/audit/reads"))
    assert fetched(restored) == fetched(api, revision=revision)


def test_a_backup_that_fails_leaves_the_previous_one(api, environ, file, monkeypatch):
    succeeded(operate(environ, "backup", file))
    previous = file.read_bytes()

    def run_out_of_room(output, *_):
        output.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(backing_up, "write_backup", run_out_of_room)
    assert "No space left on device" in failed(operate(environ, "backup", file))
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], previous)


def test_a_backup_overwrites_nothing_but_a_backup(api, environ, file):
    file.write_text("precious")
    assert "is not a backup" in failed(operate(environ, "backup", file))
    assert file.read_text() == "precious"


@pytest.mark.parametrize("command", [("backup", "never.gz"), ("keys", "rotate")])
def test_a_command_in_the_wrong_place_makes_no_database(empty, database, command):
    settings = empty(database)
    assert "There is no varstack data" in failed(operate(settings, *command))
    assert not Path(settings["VARSTACK_DATA_DIR"]).exists()


def test_a_backup_in_the_first_format_still_restores(file, empty, database, api_on):
    file.write_bytes(gzip.compress(FORMAT_1.read_bytes()))
    settings = empty(database)
    succeeded(operate(settings, "restore", file))
    restored = api_on(settings)
    assert [read["module"] for read in restored.items("/audit/reads")] == ["app"]
    assert fetched(restored) == STOCKED
    assert chain_is_whole(restored)
