import pytest

from tests.support.vault import Vault
from varstack.operations.changes import apply


@pytest.fixture(scope="module")
def vault():
    with Vault() as running:
        running.put("prod/db", password="first-secret")
        running.put("prod/db", password="second-secret", tags='{ a = "b" }', size=7)
        running.put("production/db", password="other-secret")
        yield running


@pytest.fixture
def refer(team, vault):
    """Stores a reference, with the secret store `main` in place."""
    team.put("/secret-stores/main", vault.store()).ok()

    def write(name="password", path="prod/db", key="password", place="prod/main", **more):
        reference = {"store": "main", "path": path, "key": key, **more}
        return team.post("/changes", {"sets": {place: {"variables": {name: {"secret_ref": reference}}}}})

    return write


@pytest.fixture
def overtake(monkeypatch):
    """Takes the rival write, to be made once the next write has been checked."""

    def arrange(rival):
        real = apply.locked

        def locked(*arguments, **options):
            monkeypatch.setattr("varstack.operations.changes.apply.locked", real)
            rival().ok()
            return real(*arguments, **options)

        monkeypatch.setattr("varstack.operations.changes.apply.locked", locked)

    return arrange
