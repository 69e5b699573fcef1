import socket
import time
from contextlib import ExitStack
from ipaddress import ip_network

import pytest

from tests.support.operating import eventually, fetched
from tests.support.raw_http import answer_on, connect, head_of
from varstack.server import slow_clients
from varstack.server.balancing import Loads
from varstack.server.proxies import client_address
from varstack.server.slow_clients import PacedSocket
from varstack.server.worker import NEXT_REQUEST_SECONDS

STALLS = {
    "silent": b"",
    "in the headers": b"GET /healthz HTTP/1.1\r\nHost: ",
    "in the body": head_of("POST", "/v1/resolve", 1000) + b"{",
    "in an unread body": head_of("POST", "/absent", 1000) + b"{",
    "not closing": head_of("GET", "/healthz", 0, "Connection: close"),
}


@pytest.mark.parametrize("stall", STALLS)
def test_stalled_clients_do_not_keep_others_waiting(running, stall):
    with ExitStack() as stalled:
        for _ in range(60):
            stalled.enter_context(connect(running, STALLS[stall]))
        with connect(running, head_of("GET", "/v1/whoami")) as prompt:
            answer_on(prompt).ok()


def test_a_request_that_comes_in_pieces_is_served_and_so_is_the_next(running):
    body = b'{"environment": "prod", "module": "app"}'
    request = head_of("POST", "/v1/resolve", len(body)) + body
    with connect(running) as connection:
        for piece in (request[:20], request[20:-5], request[-5:]):
            fetched(running.api)
            connection.sendall(piece)
        answer_on(connection).ok()
        connection.sendall(request)
        answer_on(connection).ok()


def test_a_connection_is_served_again_at_once_or_after_a_pause(running):
    with connect(running) as connection:
        for pause in (0, 0, 5 * NEXT_REQUEST_SECONDS, 0):
            time.sleep(pause)
            connection.sendall(head_of("GET", "/v1/whoami"))
            answer_on(connection).ok()


def test_requests_that_are_sent_together_are_all_answered(running):
    together = head_of("GET", "/healthz") * 2 + head_of("GET", "/healthz", 0, "Connection: close")
    with connect(running, together) as connection, connection.makefile("rb") as answers:
        assert answers.read().count(b"HTTP/1.1 200") == 3


def test_the_fewest_connections_are_those_of_a_worker_that_still_accepts():
    loads = Loads()
    loads.tell(0, 5)
    loads.tell(3, 0)
    assert loads.fewest() == 0
    loads.tell(3, None)
    assert loads.fewest() == 5


def test_a_client_that_sends_all_of_an_oversized_body_gets_its_413(running):
    size = 30_000_000
    with connect(running, head_of("POST", "/v1/resolve", size) + bytes(size)) as connection:
        assert answer_on(connection).refused(413, "too_large").headers["Connection"] == "close"


def test_sigterm_finishes_the_request_in_flight(server, api):
    with connect(server, head_of("PUT", "/v1/environments/late", 2, "Expect: 100-continue")) as connection:
        assert b"100 Continue" in connection.recv(100)
        server.process.terminate()
        eventually(lambda: "Handling signal: term" in server.log.read_text())
        connection.sendall(b"{}")
        answer_on(connection).ok()
    assert server.process.wait(25) == 0
    api.get("/environments/late").ok()


@pytest.mark.parametrize(
    ("peer", "hops", "client"),
    [
        ("192.0.2.1", "198.51.100.7", "192.0.2.1"),
        ("10.0.0.1", "203.0.113.9, 198.51.100.7, 10.0.0.2", "198.51.100.7"),
        ("10.0.0.1", "198.51.100.7, unknown", "10.0.0.1"),
        ("10.0.0.1", "fe80::1%anything", "fe80::1"),
    ],
)
def test_only_trusted_proxies_are_believed_about_the_client(peer, hops, client):
    assert client_address(peer, hops, [ip_network("10.0.0.0/8")]) == client


@pytest.mark.parametrize("stalling", [lambda ours: ours.recv(1), lambda ours: ours.sendall(bytes(10**7))])
def test_a_client_that_is_too_slow_is_dropped(monkeypatch, stalling):
    monkeypatch.setattr(slow_clients, "CLIENT_TIMEOUT_SECONDS", 0.05)
    accepted, theirs = socket.socketpair()
    with theirs, PacedSocket(accepted) as ours, pytest.raises(ConnectionResetError):
        stalling(ours)
