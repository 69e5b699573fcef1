import os
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.support.command_line import is_ambient
from tests.support.programs import free_port, require
from tests.support.stub_server import HANG_UP, STAY_SILENT, StubServer, document, page, self_signed
from varstack.providers.http import HttpSession, UnreachableError

FINE = document({"fine": True})


@pytest.fixture(autouse=True)
def _no_proxy_of_the_machines(monkeypatch):
    for name in filter(is_ambient, list(os.environ)):
        monkeypatch.delenv(name)


def ask(url, ca=None, seconds=10):
    with HttpSession(seconds, ca and Path(ca).read_text()) as session:
        return session.request("GET", url, {"X-Token": "hunter2"})


def test_https_goes_through_the_proxy_unless_no_proxy_names_the_host(tmp_path, monkeypatch):
    context, ca = self_signed(tmp_path)
    with StubServer(FINE, tls=context) as server, StubServer() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        assert ask(server.url, ca).body == {"fine": True}
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert ask(server.url, ca).body == {"fine": True}

    assert [(each.method, "X-Token" in each.headers) for each in proxy.received] == [("CONNECT", False)]


def test_plain_http_to_this_machine_never_goes_through_a_proxy(monkeypatch):
    with StubServer(FINE) as server, StubServer(page(502)) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)

        assert (ask(server.url).status, proxy.received) == (200, [])


@pytest.mark.parametrize(
    ("scheme", "said"), [("http", "through the proxy"), ("socks5", "HTTPS_PROXY is not")]
)
def test_a_proxy_that_fails_is_named_without_its_password(monkeypatch, scheme, said):
    monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:hunter2@127.0.0.1:{free_port()}")

    with pytest.raises(UnreachableError, match=said) as caught:
        ask(f"https://127.0.0.1:{free_port()}")

    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(("reply", "said"), [(HANG_UP, "broke off"), (STAY_SILENT, "timed out")])
def test_a_request_is_sent_once(reply, said):
    with StubServer(reply) as server, pytest.raises(UnreachableError, match=said):
        ask(server.url, seconds=1)

    assert len(server.received) == 1


def test_a_ca_from_plain_openssl_is_trusted_where_python_is_strict(tmp_path, monkeypatch):
    lenient = ssl.create_default_context

    def as_from_3_13(**options):
        context = lenient(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_from_3_13)
    request = (
        "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={0} -keyout {0}.key -out {0}"
    )
    signed = " -CA ca -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for command in (request.format("ca"), request.format("server") + signed):
        subprocess.run([require("openssl"), *command.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server", tmp_path / "server.key")

    with StubServer(FINE, tls=context) as server:
        assert ask(server.url, tmp_path / "ca").status == 200
        with pytest.raises(UnreachableError, match="TLS handshake"):
            ask(server.url)
