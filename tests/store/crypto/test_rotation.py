import itertools
import stat
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from sqlalchemy import select

from tests.support.api import KEY
from tests.support.operating import (
    STOCKED,
    chain_is_whole,
    eventually,
    failed,
    fetched,
    launch,
    operate,
    set_size,
    stock,
    succeeded,
)
from varstack.settings import SetupError
from varstack.store.crypto import rotation
from varstack.store.crypto.keyring import new_key
from varstack.store.state.tables import sealed

NEW = new_key()
BOTH = {"VARSTACK_KEYS": f"{NEW},{KEY}"}
NEW_ALONE = {"VARSTACK_KEYS": NEW}


def test_a_new_key_is_not_used_until_the_rotation(api, environ, api_on):
    set_size(stock(api_on(environ | BOTH)), 2).ok()
    assert fetched(api)["size"] == 2
    assert "is not used yet" in succeeded(operate(environ | BOTH, "keys", "status"))


def test_after_a_rotation_the_old_key_can_go(environ, api_on):
    api = stock(api_on(environ | BOTH))
    first = api.head_revision()
    set_size(api, 2).ok()
    assert "can be removed" in succeeded(operate(environ | BOTH, "keys", "rotate"))
    set_size(api, 3).ok()
    assert "rewrapped: 0" in succeeded(operate(environ | BOTH, "keys", "rotate"))

    restarted = api_on(environ | NEW_ALONE)
    assert (fetched(restarted)["size"], fetched(restarted, revision=first)) == (3, STOCKED)
    assert [item["revision"] for item in restarted.items("/audit", action="keys.rotate")] == [first + 2]
    assert chain_is_whole(restarted)
    with pytest.raises(SetupError, match="wasn't given"):
        api_on(environ)


def test_a_replica_without_the_new_key_is_not_ready_and_writes_nothing(api, environ):
    stock(api)
    succeeded(operate(environ | BOTH, "keys", "rotate"))
    api.send("GET", "/readyz", {}, None).refused(503, "unavailable")
    set_size(api, 2).refused(503, "unavailable")


def test_one_key_of_the_operators_own_cannot_be_rotated(api, environ):
    assert "only one key" in failed(operate(environ, "keys", "rotate"))


def test_with_the_generated_file_it_makes_the_key_and_a_running_service_follows(fresh, api_on):
    settings = fresh | {"VARSTACK_KEYS": ""}
    file = Path(settings["VARSTACK_DATA_DIR"], "keys")
    running = stock(api_on(settings))
    for size in (2, 3):
        succeeded(operate(settings, "keys", "rotate"))
        set_size(running, size).ok()
    newest, *older = file.read_text().split()
    assert (len(older), stat.S_IMODE(file.stat().st_mode)) == (2, 0o600)
    file.write_text(newest)
    assert fetched(api_on(settings)) == STOCKED | {"size": 3}


def test_an_interrupted_rotation_is_finished_without_another_key(fresh, api_on, monkeypatch):
    settings = fresh | {"VARSTACK_KEYS": ""}
    stock(api_on(settings))

    def interrupt(*_):
        raise KeyboardInterrupt

    for step in ("_use_newest_key", "rewrap_all"):
        with monkeypatch.context() as patch:
            patch.setattr(f"varstack.operations.admin.key_rotation.{step}", interrupt)
            failed(operate(settings, "keys", "rotate"))
        assert fetched(api_on(settings)) == STOCKED
    assert "can be removed" in succeeded(operate(settings, "keys", "rotate"))
    assert len(Path(settings["VARSTACK_DATA_DIR"], "keys").read_text().split()) == 2


def test_a_rotation_survives_sigkill_and_writes_go_on(environ, api_on, open_service):
    api, store = stock(api_on(environ | BOTH)), open_service(**BOTH).store
    many = {f"name_{number}": number for number in range(15 * rotation.KEYS_PER_BATCH)}
    api.put_set("prod/many", many, modules=["other"]).ok()
    with launch(environ | BOTH, "keys", "rotate") as rotating:
        eventually(lambda: rotation.key_uses(store)[0].wraps)
        rotating.kill()
    assert all(use.wraps for use in rotation.key_uses(store))
    assert fetched(api_on(environ | BOTH)) == STOCKED

    with ThreadPoolExecutor(1) as pool:
        finishing = pool.submit(operate, environ | BOTH, "keys", "rotate")
        for size in itertools.count(2):
            set_size(api, size).ok()
            if finishing.done():
                break
    assert "can be removed" in succeeded(finishing.result())
    restarted = api_on(environ | NEW_ALONE)
    held = restarted.get("/environments/prod/sets/many").ok()["variables"]
    assert {name: entry["value"] for name, entry in held.items()} == many
    assert fetched(restarted)["size"] == size
    assert chain_is_whole(restarted)


def test_a_purge_that_races_a_batch_is_not_undone(environ, api_on, open_service, monkeypatch):
    api, store = stock(api_on(environ | BOTH)), open_service(**BOTH).store
    written = api.put_set("prod/other", {"leaked": "secret"}).ok()["revision"]
    rewrap, purges = type(store.keyring).rewrap, []

    def purge_meanwhile(*arguments):
        if not purges:
            purges.append(
                pool.submit(api.post, "/environments/prod/sets/other/purge", {"variables": ["leaked"]})
            )
            wait(purges, timeout=1)
        return rewrap(*arguments)

    monkeypatch.setattr(type(store.keyring), "rewrap", purge_meanwhile)
    with ThreadPoolExecutor(1) as pool:
        succeeded(operate(environ | BOTH, "keys", "rotate"))
    purges[0].result().ok()
    keys = store.database.rows(select(sealed.c.wrapped_key).where(sealed.c.revision == written))
    assert keys == [(None,)]
    assert chain_is_whole(api)
