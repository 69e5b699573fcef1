"""The address to listen on, and the URL that reaches it."""

import errno
import os
import socket

from varstack.settings import SetupError

BACKLOG = 2048
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_REMEDIES = {
    errno.EADDRINUSE: "Stop what is listening there, or pick another port with --bind.",
    errno.EADDRNOTAVAIL: "Give --bind an address of this machine, or 0.0.0.0 for all.",
    errno.EACCES: "Pick a port above 1023 with --bind.",
}


def listen(bind: str) -> socket.socket:
    """Open the socket. `bind` is `HOST:PORT`, or `:PORT` for all addresses. Port 0 picks a free one."""
    host, colon, port = bind.rpartition(":")
    is_port = port.isascii() and port.isdigit() and len(port) <= 5 and int(port) < 2**16
    if not (colon and is_port) or "/" in host:
        raise SetupError(f"--bind must be HOST:PORT, such as 127.0.0.1:8080 or [::]:8080, not {bind!r}.")
    try:
        addresses = socket.getaddrinfo(host.strip("[]") or "0.0.0.0", int(port), type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise SetupError(f"The host {host!r} of --bind is neither an address nor a known name.") from None
    # A name with both kinds of address, such as localhost, gets the IPv4 one.
    family, _, _, _, address = min(addresses, key=lambda candidate: candidate[0])
    try:
        return socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as failure:
        number = failure.errno or 0
        message = f"Cannot listen on {bind}: {os.strerror(number).lower()}. {_REMEDIES.get(number, '')}"
        raise SetupError(message.strip()) from None


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = _LOOPBACK_FOR.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
