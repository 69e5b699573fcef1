"""A server on loopback with scripted answers, as a gateway, a proxy or something that isn't varstack."""

import datetime
import ipaddress
import json
import select
import socket
import ssl
import threading
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.loopback import LoopbackServer, QuietHandler

HANG_UP, STAY_SILENT = object(), object()


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: dict


class Received(NamedTuple):
    method: str
    target: str
    headers: object
    body: bytes


def document(data, status=200, **headers):
    return Reply(status, json.dumps(data).encode(), {"Content-Type": "application/json", **headers})


def problem(status, code, headers=None):
    body = json.dumps({"code": code, "detail": "It was refused."}).encode()
    return Reply(status, body, {"Content-Type": "application/problem+json", **(headers or {})})


def page(status, headers=None):
    return Reply(status, b"<html>Hello</html>", {"Content-Type": "text/html", **(headers or {})})


class StubServer(LoopbackServer):
    """It gives the replies in order, and the last one from then on. It tunnels CONNECT to loopback alone."""

    def __init__(self, *replies, tls=None):
        self.replies = list(replies)
        self.received = []
        self.closing = threading.Event()
        super().__init__(_Handler, tls)

    def __exit__(self, *_):
        self.closing.set()
        super().__exit__()


class _Handler(QuietHandler):
    def do_GET(self):
        stub = self._note()
        reply = stub.replies.pop(0) if len(stub.replies) > 1 else stub.replies[0]
        if reply is STAY_SILENT:
            stub.closing.wait()
        elif reply is not HANG_UP:
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    def do_POST(self):
        self.do_GET()

    def do_CONNECT(self):
        self._note()
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def _note(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.owner.received.append(Received(self.command, self.path, self.headers, body))
        return self.server.owner


def self_signed(folder):
    """A server's SSL context for 127.0.0.1, and the file of the certificate that vouches for it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=varstack tests"), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(loopback, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, certificate_file, key_file = serialization.Encoding.PEM, folder / "ca.pem", folder / "key.pem"
    certificate_file.write_bytes(certificate.public_bytes(pem))
    key_file.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate_file, key_file)
    return context, str(certificate_file)
