"""An installation that the first release filled, with all that it answered, on each database."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.release import answers, history
from tests.release.released import FIRST, SECOND, unpack_release
from tests.support.api import ADMIN_TOKEN, KEY
from tests.support.issuer import Issuer
from tests.support.vault import Vault

NEW_KEY = "dGhlIGtleSBhZnRlciB0aGUgcm90YXRpb24sIDMyIGI="


class Databases:
    """Makes databases of one kind, each as the settings that name it. `cluster` is None for SQLite."""

    def __init__(self, folders, cluster):
        self._folders, self._cluster = folders, cluster

    def empty(self, template="template0"):
        settings = {"VARSTACK_DATA_DIR": str(self._folders.mktemp("data")), "VARSTACK_KEYS": NEW_KEY}
        if self._cluster:
            settings["VARSTACK_DATABASE_URL"] = self._cluster.url(self._cluster.new_database(template))
        return settings | {"VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}

    def copy(self, settings):
        if self._cluster:
            return self.empty(settings["VARSTACK_DATABASE_URL"].rpartition("/")[2])
        copied = self.empty()
        shutil.copytree(settings["VARSTACK_DATA_DIR"], copied["VARSTACK_DATA_DIR"], dirs_exist_ok=True)
        return copied


@dataclass
class Installation:
    """`said` has the release's answers, by the function that asked. `folder` has `backup.gz` and `export`."""

    settings: dict
    folder: Path
    tokens: dict
    head: int
    chain_head: str
    said: dict


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return unpack_release(FIRST, tmp_path_factory.mktemp("release").resolve())


@pytest.fixture(scope="session")
def second_release(tmp_path_factory):
    return unpack_release(SECOND, tmp_path_factory.mktemp("release").resolve())


@pytest.fixture(params=[FIRST, SECOND])
def any_release(request):
    return request.getfixturevalue("release" if request.param == FIRST else "second_release")


@pytest.fixture(scope="module")
def vault():
    with Vault() as running:
        yield running


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def databases(request, tmp_path_factory):
    cluster = request.getfixturevalue("postgresql") if request.param == "postgresql" else None
    return Databases(tmp_path_factory, cluster)


@pytest.fixture(scope="module")
def installation(release, databases, issuer, vault, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    settings = databases.empty()
    keys = folder / "keys"
    keys.write_text(KEY)
    rotating = {name: value for name, value in settings.items() if name != "VARSTACK_KEYS"}
    rotating["VARSTACK_KEYS_FILE"] = str(keys)
    with release.serve(rotating, folder / "log") as server:
        api = server.api
        tokens = history.live_through(api, issuer, vault)
        keys.write_text(f"{NEW_KEY}\n{KEY}\n")
        release.run(rotating, "keys", "rotate")
        api.patch_set("prod/main", {"zones": {"value": ["after", "the rotation"]}}).ok()
        head = api.head_revision()
        said = {"values": answers.values(api), "past": answers.past(api, head)}
        client = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN}
        release.run(client, "export", folder / "export", "--reveal")
        said |= {
            "rights": answers.rights(api, tokens),
            "state": answers.state(api),
            "logs": answers.logs(api),
        }
        chain_head = api.get("/audit/verify").ok()["head"]
        release.run(settings, "backup", folder / "backup.gz")
        assert server.stop() == 0
    return Installation(settings, folder, tokens, head, chain_head, said)
