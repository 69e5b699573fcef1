import base64
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from tests.support.command_line import CommandLine
from tests.support.programs import free_port
from tests.support.stub_server import (
    HANG_UP,
    STAY_SILENT,
    Reply,
    StubServer,
    document,
    page,
    problem,
    self_signed,
)
from varstack.cli.client import sending

EMPTY = document({"items": [], "next": None})
TOKEN = document(
    {
        "id": "1",
        "name": "ci",
        "grants": [],
        "expires_at": None,
        "token": "t",
        "changed": True,
        "dry_run": False,
        "revision": 2,
        "diagnostics": [],
        "impact": [],
    }
)
READ, WRITE = ("env", "list"), ("token", "create", "ci", "--role", "reader")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The back-off's pauses, which are noted and not waited for."""
    noted = []
    monkeypatch.setattr(sending, "time", SimpleNamespace(sleep=noted.append, time=time.time))
    return noted


@pytest.mark.parametrize(
    "trouble", [problem(429, "too_many_attempts"), page(503), page(502), page(504), HANG_UP]
)
def test_a_read_is_tried_again_after_longer_and_longer_pauses(trouble, pauses):
    with StubServer(trouble, trouble, trouble, EMPTY) as server:
        CommandLine(server.url)(*READ).ok()

    assert len(server.received) == 4
    assert pauses[0] < pauses[1] < pauses[2]


@pytest.mark.parametrize("refusal", [page(429), problem(503, "unavailable")])
def test_a_write_that_was_refused_is_tried_again(refusal):
    with StubServer(refusal, TOKEN) as server:
        CommandLine(server.url)(*WRITE).ok()

    assert server.received[0].body == server.received[1].body


@pytest.mark.parametrize("trouble", [HANG_UP, STAY_SILENT, page(502), page(503), page(504)])
def test_a_write_that_may_have_been_applied_is_never_sent_again(trouble):
    with StubServer(trouble, TOKEN) as server:
        ran = CommandLine(server.url)(*WRITE, VARSTACK_TIMEOUT="1")

    assert (ran.status, len(server.received)) == (1, 1)
    assert "may have been made" in ran.err


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(as_date, pauses):
    wait = formatdate(time.time() + 40, usegmt=True) if as_date else "40"
    with StubServer(problem(503, "unavailable", {"Retry-After": wait}), EMPTY) as server:
        CommandLine(server.url)(*READ).ok()

    assert 10 < pauses[0] <= 40


def test_a_very_long_retry_after_is_not_waited_for(pauses):
    with StubServer(problem(429, "too_many_attempts", {"Retry-After": "9" * 400})) as server:
        CommandLine(server.url)(*READ).failed("too_many_attempts")

    assert not pauses


def test_it_gives_up_with_the_last_answer():
    with StubServer(problem(503, "unavailable")) as server:
        CommandLine(server.url)(*READ, VARSTACK_RETRIES="2").failed("unavailable")

    assert len(server.received) == 3


def test_a_service_that_is_down_is_tried_again_even_for_a_write(pauses):
    port = free_port()

    ran = CommandLine(f"http://127.0.0.1:{port}")(*WRITE).failed("connection_failed")

    assert f"cannot connect to 127.0.0.1:{port}: connection refused" in ran.err
    assert len(pauses) == 4


def test_silence_times_out():
    with StubServer(STAY_SILENT) as server:
        assert (
            "VARSTACK_TIMEOUT"
            in CommandLine(server.url)(*READ, VARSTACK_TIMEOUT="0.2").failed("timed_out").err
        )


def test_an_answer_that_is_cut_short_is_not_taken_for_the_whole():
    with StubServer(
        Reply(200, b"revision,at\n", {"Content-Type": "text/csv", "Content-Length": "99"})
    ) as server:
        CommandLine(server.url)("audit", "export").failed("connection_failed")


def test_a_redirect_is_not_followed():
    with StubServer(EMPTY) as elsewhere, StubServer(page(307, {"Location": elsewhere.url})) as server:
        ran = CommandLine(server.url)(*READ).failed("redirected")

    assert elsewhere.url in ran.err
    assert not elsewhere.received


@pytest.mark.parametrize("setting", ["VARSTACK_CA_CERT", "SSL_CERT_FILE"])
def test_a_certificate_is_trusted_only_through_the_given_ca(tmp_path, setting, pauses):
    context, ca = self_signed(tmp_path)
    with StubServer(EMPTY, tls=context) as server:
        cli = CommandLine(server.url)
        cli(*READ).failed("tls_failed")
        assert not (server.received or pauses)
        cli(*READ, **{setting: ca}).ok()
        CommandLine(server.url.replace("127.0.0.1", "localhost"))(*READ, **{setting: ca}).failed("tls_failed")
        cli(*READ, VARSTACK_CA_CERT=str(tmp_path / "gone")).failed("invalid_setting")


def test_http_goes_through_the_proxy_unless_no_proxy_names_the_host():
    with StubServer(EMPTY) as server, StubServer(EMPTY) as proxy:
        address = proxy.url.replace("//", "//me:p%40ss@")
        CommandLine(server.url)(*READ, HTTP_PROXY=address).ok()
        assert not server.received
        CommandLine(server.url)(*READ, http_proxy=address, NO_PROXY="example.com, 127.0.0.1").ok()

    (proxied,), (direct,) = proxy.received, server.received
    assert proxied.target.startswith(f"{server.url}/v1/environments")
    assert proxied.headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    assert "Proxy-Authorization" not in direct.headers


def test_https_is_tunnelled_so_the_proxy_never_sees_the_token(tmp_path):
    context, ca = self_signed(tmp_path)
    with StubServer(EMPTY, tls=context) as server, StubServer() as proxy:
        CommandLine(server.url)(
            *READ, HTTPS_PROXY=proxy.url.replace("//", "//me:pw@"), VARSTACK_CA_CERT=ca
        ).ok()

    (tunnel,), (request,) = proxy.received, server.received
    assert (tunnel.method, "Authorization" in tunnel.headers) == ("CONNECT", False)
    assert ("Authorization" in request.headers, "Proxy-Authorization" in request.headers) == (True, False)


def test_a_write_is_tried_again_if_the_tunnel_fails_but_not_if_it_breaks_later(tmp_path, pauses):
    context, ca = self_signed(tmp_path)
    with StubServer(HANG_UP, tls=context) as server, StubServer() as proxy:
        settings = {"HTTPS_PROXY": proxy.url, "VARSTACK_CA_CERT": ca}
        assert (
            "may have been made"
            in CommandLine(server.url)(*WRITE, **settings).failed("connection_failed").err
        )
        assert (len(server.received), pauses) == (1, [])

    ran = CommandLine(server.url)(*WRITE, **settings).failed("connection_failed")

    assert ("through the proxy 127.0.0.1" in ran.err, len(pauses)) == (True, 4)


def test_a_proxy_may_speak_tls_itself(tmp_path):
    context, ca = self_signed(tmp_path)
    with StubServer(EMPTY) as server, StubServer(EMPTY, tls=context) as proxy:
        CommandLine(server.url)(*READ, HTTP_PROXY=proxy.url, SSL_CERT_FILE=ca).ok()

    assert (len(proxy.received), server.received) == (1, [])


@pytest.mark.parametrize("address", ["socks5://me:hunter2@127.0.0.1", "http://me:hunter2@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named_but_not_quoted(address):
    with StubServer(EMPTY) as server:
        said = CommandLine(server.url)(*READ, HTTP_PROXY=address).failed("invalid_setting").err

    assert ("HTTP_PROXY" in said, "hunter2" in said, server.received) == (True, False, [])
