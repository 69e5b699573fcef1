import re
import shlex
import socket
import sys
import time
from pathlib import Path

import pytest

from tests.support.api import Api
from tests.support.operating import failed, operate
from tests.support.server import Server, workers_of
from varstack.server import first_start
from varstack.server.listening import url_of
from varstack.store.database.connections import UnavailableError


@pytest.fixture
def settings(tmp_path):
    return {"VARSTACK_DATA_DIR": str(tmp_path / "new")}


def test_the_admin_token_is_shown_once_and_the_example_can_be_fetched(settings, tmp_path):
    with Server(settings, tmp_path / "log", "--example") as server:
        assert server.stop() == 0
        server.start()
        printed = server.log.read_text()
        (token,) = re.findall(r"VARSTACK_TOKEN=(\S+)", printed)
        assert Api.of_url(server.url, token).get("/whoami").ok()["name"] == "admin"
        *_, header, address = shlex.split(re.findall(r"curl .*", printed)[-1])
        path = address.removeprefix(server.url)
        assert server.api.send("GET", path, dict([header.split(": ")]), None).ok()["environment"] == "prod"


@pytest.mark.parametrize("bind", ["8080", "localhost", "127.0.0.1:http", "127.0.0.1:65536", "http://a:1", ""])
def test_a_bad_bind_is_explained(settings, bind):
    assert "--bind must be HOST:PORT" in failed(operate(settings, "serve", "--bind", bind))


def test_a_taken_port_is_explained_and_nothing_is_made(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bind = f"127.0.0.1:{taken.getsockname()[1]}"
        assert "pick another port" in failed(operate(settings, "serve", "--bind", bind))
    assert not Path(settings["VARSTACK_DATA_DIR"]).exists()


class Bound:
    def __init__(self, host):
        self.getsockname = lambda: (host, 8080)


@pytest.mark.parametrize(("host", "url"), [("0.0.0.0", "http://127.0.0.1:8080"), ("::", "http://[::1]:8080")])
def test_listening_on_all_addresses_prints_a_url_that_works(host, url):
    assert url_of(Bound(host)) == url


def test_an_example_that_cannot_be_loaded_is_explained_and_the_token_is_not_lost(settings):
    result = operate(
        settings | {"VARSTACK_MAX_SET_ENTRIES": "1"}, "serve", "--bind", "127.0.0.1:0", "--example"
    )
    assert re.search("The example cannot be loaded.*VARSTACK_MAX_SET_ENTRIES", failed(result))
    assert "VARSTACK_TOKEN=vst_" in result.stdout


def test_a_first_admin_that_cannot_be_stored_is_explained(settings, monkeypatch):
    def full(*_):
        raise UnavailableError("The disk is full.")

    monkeypatch.setattr(first_start, "ensure_first_admin", full)
    said = failed(operate(settings, "serve", "--bind", "127.0.0.1:0"))
    assert "The first admin token cannot be stored. The disk is full." in said


def test_a_worker_that_is_told_to_stop_while_it_boots_does_stop(settings, tmp_path):
    program = (
        "import time; from varstack.server.worker import Worker; from varstack.cli.main import main;"
        "boot = Worker.init_process; Worker.init_process = lambda self: (time.sleep(2), boot(self)); main()"
    )
    server = Server(settings, tmp_path / "log", "--workers", "1", command=(sys.executable, "-c", program))
    server.launch()
    while not workers_of(server):
        assert server.process.poll() is None
        time.sleep(0.05)

    server.stop()

    assert "Worker exiting" in server.log.read_text()
