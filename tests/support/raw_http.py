"""Speaking to a server that a test started, byte by byte."""

import http.client
import socket
from urllib.parse import urlsplit

from tests.support.api import ADMIN_TOKEN, Answer


def connect(server, sent=b""):
    address = urlsplit(server.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=15)
    connection.sendall(sent)
    return connection


def head_of(method, path, length=0, *headers):
    lines = [f"{method} {path} HTTP/1.1", "Host: varstack", f"Authorization: Bearer {ADMIN_TOKEN}"]
    lines += ["Content-Type: application/json", f"Content-Length: {length}", *headers]
    return "\r\n".join([*lines, "", ""]).encode()


def answer_on(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return Answer(response.status, response.headers, response.read().decode())
