"""Keeping slow clients from holding up the others.

Only a few requests of a worker are worked on at once, each holding a turn. One that has to wait for its
client gives its turn up meanwhile, and a client that is too slow is dropped.
"""

import errno
import select
import socket
import time
from contextlib import suppress
from typing import Any

from varstack.scheduler import blocking

# A client may keep us waiting this long, and earns it back by what it sends or takes.
CLIENT_TIMEOUT_SECONDS = 20.0
SLOWEST_BYTES_PER_SECOND = 4096
LINGER_SECONDS = 30
LINGER_SILENCE_SECONDS = 2
_DISCARD_BYTES = 256 * 1024


class PacedSocket(socket.socket):
    """A socket whose `recv` and `sendall` block as usual, while the request gives up its turn."""

    def __init__(self, accepted: socket.socket) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        super().setblocking(False)
        self._seconds_left = CLIENT_TIMEOUT_SECONDS

    def setblocking(self, flag: bool, /) -> None:
        """Ignored: all waiting is done here."""

    def settimeout(self, value: float | None, /) -> None:
        """Ignored, likewise."""

    def begin_request(self) -> None:
        self._seconds_left = CLIENT_TIMEOUT_SECONDS

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        while True:
            try:
                data = super().recv(size, flags)
            except BlockingIOError:
                self._wait_for(select.POLLIN)
            else:
                self._earn(len(data))
                return data

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        rest = memoryview(data)
        while rest:
            try:
                sent = self.send(rest, flags)
            except BlockingIOError:
                self._wait_for(select.POLLOUT)
            else:
                self._earn(sent)
                rest = rest[sent:]

    def speaks_within(self, seconds: float) -> bool:
        """Whether the client sends something, or closes. It needs no turn."""
        return self._poll(select.POLLIN, seconds)

    def close_gently(self) -> None:
        """Discard what the client is still sending. It needs no turn.

        Closing on unread bytes resets the connection, and the client would lose the answer, such as a 413.
        """
        deadline = time.monotonic() + LINGER_SECONDS
        with self, suppress(OSError):
            self.shutdown(socket.SHUT_WR)
            while time.monotonic() < deadline and self.speaks_within(LINGER_SILENCE_SECONDS):
                if not super().recv(_DISCARD_BYTES):
                    break

    def _earn(self, moved: int) -> None:
        self._seconds_left = min(
            CLIENT_TIMEOUT_SECONDS, self._seconds_left + moved / SLOWEST_BYTES_PER_SECOND
        )

    def _wait_for(self, event: int) -> None:
        with blocking():
            began = time.monotonic()
            ready = self._seconds_left > 0 and self._poll(event, self._seconds_left)
            self._seconds_left -= time.monotonic() - began
        if not ready:
            raise ConnectionResetError(errno.ECONNRESET, "the client is too slow")

    def _poll(self, event: int, seconds: float) -> bool:
        poller = select.poll()
        poller.register(self, event)
        return bool(poller.poll(seconds * 1000))
