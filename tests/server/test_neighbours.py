"""Fetches and /healthz are answered while other requests evaluate, or wait for a secret store."""

import socket
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest

from tests.support.modules import APP, variable
from tests.support.server import Server
from varstack.scheduler import MOST_LONGEST
from varstack.server.serving import THREADS

ENDLESS = "length([for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1] == []]]) > var.n"


@pytest.fixture
def api(environ, tmp_path):
    """One worker, whose budget lets an evaluation outlast the test."""
    roomy = {"VARSTACK_MAX_EVALUATION_STEPS": str(10**12), "VARSTACK_MAX_EVALUATION_BYTES": str(10**12)}
    with (
        Server(environ | roomy, tmp_path / "log", "--workers", "1") as server,
        ThreadPoolExecutor(32) as pool,
    ):
        server.api.upload("app", APP).ok()
        server.api.environment("prod").ok()
        server.api.put_set("prod/main", {"region": "eu"}).ok()
        server.api.in_background = pool.submit
        yield server.api
        server.kill()


def others_go_on(api):
    assert api.send("GET", "/healthz", {}, None).status == 200
    api.patch_set("prod/main", {"size": {"value": 2}}).ok()
    assert api.tfvars("prod", "app").ok()["size"] == 2


def test_long_evaluations_past_the_bound_get_429_and_hold_nobody_up(api):
    slow = {"module_files": {"main.tf": variable("n", "default = 0", *_rule(ENDLESS))}}
    hogs = [api.in_background(api.post, "/resolve", slow) for _ in range(MOST_LONGEST + 1)]

    (ended,), running = wait(hogs, 120, FIRST_COMPLETED)

    assert int(ended.result().refused(429, "busy").headers["Retry-After"]) > 0
    others_go_on(api)
    assert not any(each.done() for each in running)


def test_fetches_that_wait_for_a_silent_secret_store_hold_nobody_up(api):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        store = {"kind": "vault-kv2", "url": address, "auth": {"token": "t"}}
        api.put("/secret-stores/main", store | {"allow": [{"environments": ["*"], "paths": ["db/"]}]}).ok()
        api.environment("vaulted", inherits=["prod"]).ok()
        reference = {"store": "main", "path": "db/x", "key": "password"}
        api.put_set("vaulted/main", entries={"password": {"secret_ref": reference}}).ok()

        fetches = [api.in_background(api.tfvars, "vaulted", "app") for _ in range(2 * THREADS)]
        connections = [silent.accept()[0] for _ in fetches]

        others_go_on(api)
        assert not any(each.done() for each in fetches)
        for connection in connections:
            connection.close()


def _rule(condition):
    return "validation {", f"condition = {condition}", 'error_message = "No."', "}"
