"""Runs through a backup, a restore and a rotation of keys."""

import pytest

from tests.support.api import KEY
from tests.support.operating import operate, set_size, stock, succeeded
from tests.support.outputs import outputs_path, publish, served, stacks, store
from tests.support.runs import applied_values, finish, pending, record, start
from varstack.store.crypto.keyring import new_key

SEVEN = {"size": {"kind": "var", "value": 7}}


@pytest.fixture
def backup(api, environ, tmp_path):
    """The backup of a store in which one apply had a recorded input."""
    stock(api).patch("/environments/prod", {"record_inputs": ["size"], "uses": {"app": "latest"}}).ok()
    record(api, inputs=SEVEN)
    succeeded(operate(environ, "backup", tmp_path / "backup"))
    return tmp_path / "backup"


def test_runs_are_restored_into_either_database(api, backup, empty, api_on, database):
    settings = empty({"sqlite": "postgresql", "postgresql": "sqlite"}[database])
    succeeded(operate(settings, "restore", backup))
    restored = api_on(settings)
    assert restored.items("/runs") == api.items("/runs")
    assert applied_values(restored) == {"size": 7}


def test_a_restore_keeps_later_runs_and_lists_a_pair_whose_applied_revision_it_lost(api, backup, environ):
    set_size(api, 2).ok()
    later = record(api)

    succeeded(operate(environ, "restore", "--replace", backup))

    assert [run["id"] for run in api.items("/applied")] == [later["id"]]
    assert "lost" in api.get(f"/runs/{later['id']}").ok()["unavailable"]
    assert (len(api.items("/runs")), pending(api)[0]) == (2, "values")


def test_another_installations_backup_replaces_the_runs(api, backup, fresh, api_on):
    record(stock(api_on(fresh)))
    succeeded(operate(fresh, "restore", "--replace", backup))
    assert api_on(fresh).items("/runs") == api.items("/runs")


@pytest.mark.usefixtures("backup")
def test_a_recorded_input_is_read_with_only_the_new_key_after_a_rotation(environ, api_on):
    key = new_key()
    succeeded(operate(environ | {"VARSTACK_KEYS": f"{key},{KEY}"}, "keys", "rotate"))
    assert applied_values(api_on(environ | {"VARSTACK_KEYS": key})) == {"size": 7}


def test_outputs_survive_a_rotation_and_a_restore_but_are_stale_after_a_later_apply(
    api, environ, tmp_path, api_on
):
    store(stacks(api), vpc_id="output.network.vpc_id").ok()
    publish(api, vpc_id="vpc-1").ok()
    key = new_key()
    succeeded(operate(environ | {"VARSTACK_KEYS": f"{key},{KEY}"}, "keys", "rotate"))
    rotated = environ | {"VARSTACK_KEYS": key}
    succeeded(operate(rotated, "backup", tmp_path / "backup"))
    api = api_on(rotated)
    assert served(api) == {"vpc_id": "vpc-1"}
    run = start(api, module="network").ok()
    publish(api, vpc_id="vpc-2").ok()
    finish(api, run).ok()

    succeeded(operate(rotated, "restore", "--replace", tmp_path / "backup"))

    assert api.get(outputs_path())["outputs"]["vpc_id"]["value"] == "vpc-1"
    api.tfvars("prod", "web").refused(409, "output_stale")
