"""gunicorn's threaded worker, made quicker, and safe against slow clients and against quoting a request."""

import logging
import os
import signal
import socket
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any

from gunicorn.glogging import Logger
from gunicorn.http import errors
from gunicorn.workers.gthread import ThreadWorker

from varstack.api.problems import PROBLEM_TYPE, Problem
from varstack.model.refusals import Code
from varstack.operations.context import new_request_id
from varstack.operations.views.base import encode
from varstack.scheduler import Scheduler, Task
from varstack.server.balancing import Loads
from varstack.server.slow_clients import PacedSocket

log = logging.getLogger(__name__)

FIRST_BYTE_SECONDS = 10
# How long a thread stays with its connection. Handing that back and forth costs as much as a small request.
NEXT_REQUEST_SECONDS = 0.02
# How long a worker holds back from a new connection while another worker has fewer.
DEFERENCE_SECONDS = 0.001
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
# gunicorn gives up on an unread body of this size, and closes a connection that it said it would keep.
_DRAINED_BYTES = 64 * 1024
_NOT_HTTP = "The request is not valid HTTP/1.1. Look for a space in the URL, or a line break in a header."
# The first that fits.
_FAULTS: dict[type[Exception], tuple[int, Code, str]] = {
    errors.LimitRequestLine: (414, Code.TOO_LARGE, "The URL is too long."),
    errors.LimitRequestHeaders: (431, Code.TOO_LARGE, "The headers are too many or too long."),
    errors.InvalidSchemeHeaders: (400, Code.BAD_REQUEST, "The X-Forwarded headers disagree on the scheme."),
    errors.ParseException: (400, Code.BAD_REQUEST, _NOT_HTTP),
    Exception: (500, Code.INTERNAL_ERROR, "varstack failed. The service's log has this request's id."),
}


class SharedLog(Logger):  # type: ignore[misc]
    """Sends gunicorn's messages to the service's own log."""

    def setup(self, cfg: Any) -> None:
        self.cfg = cfg
        self.error_log.propagate = True

    def access(self, *_: object) -> None:
        """The app logs its requests itself."""


def hold_signals_over_forks() -> None:
    """Block signals during a fork. One that came before a worker had its handlers would be lost."""
    hold = partial(signal.pthread_sigmask, signal.SIG_BLOCK, _STOP_SIGNALS)
    os.register_at_fork(before=hold, after_in_parent=_release_signals)


def _release_signals() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)


class Worker(ThreadWorker):  # type: ignore[misc]
    """A worker with a thread for each request. The setting `threads` is how many have a turn at once."""

    # The arbiter sets these before the fork.
    lane: int
    loads: Loads

    def init_signals(self) -> None:
        super().init_signals()
        _release_signals()

    def get_thread_pool(self) -> ThreadPoolExecutor:
        self.scheduler = Scheduler(self.cfg.threads)
        return ThreadPoolExecutor(max_workers=self.cfg.worker_connections)

    def wait_for_and_dispatch_events(self, timeout: float) -> None:
        self.loads.tell(self.lane, self.nr_conns if self.alive else None)
        super().wait_for_and_dispatch_events(timeout)

    def accept(self, listener: socket.socket) -> None:
        if self.nr_conns > self.loads.fewest() + 1:
            time.sleep(DEFERENCE_SECONDS)
        super().accept(listener)

    def handle(self, conn: Any) -> bool:
        if not isinstance(conn.sock, PacedSocket):
            conn.sock, conn.data_ready = PacedSocket(conn.sock), True
            if not conn.sock.speaks_within(FIRST_BYTE_SECONDS):
                conn.sock.close()
                return False
        while self._answer(conn):
            if not self._speaks_again(conn):
                return True
        conn.sock.close_gently()
        return False

    def _speaks_again(self, conn: Any) -> bool:
        return bool(conn.parser.unreader.buf.getvalue() or conn.sock.speaks_within(NEXT_REQUEST_SECONDS))

    def _answer(self, conn: Any) -> bool:
        """One request. Gives whether the connection is kept."""
        conn.sock.begin_request()
        with Task(self.scheduler):
            return bool(super().handle(conn))

    def finish_request(self, conn: Any, fs: Future[bool]) -> None:
        # gunicorn would wait for the client to close, in the thread that every connection depends on.
        if conn.sock.fileno() < 0:
            self.nr_conns -= 1
        else:
            super().finish_request(conn, fs)

    def handle_request(self, req: Any, conn: Any) -> Any:
        if getattr(req.body.reader, "length", _DRAINED_BYTES) >= _DRAINED_BYTES:
            req.force_close()
        return super().handle_request(req, conn)

    def handle_error(self, req: Any, client: PacedSocket, addr: Any, exc: Exception) -> None:
        """Answer and log a malformed request without quoting it, as gunicorn would."""
        number, code, detail = next(answer for kind, answer in _FAULTS.items() if isinstance(exc, kind))
        status, request_id = HTTPStatus(number), new_request_id()
        if status is HTTPStatus.INTERNAL_SERVER_ERROR:
            log.error("request %s failed outside the app", request_id, exc_info=exc)
        else:
            log.warning("request %s from %s is malformed: %s", request_id, addr[0], type(exc).__name__)
        body = encode(Problem("about:blank", status.phrase, status.value, code, detail, request_id))
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\nX-Request-Id: {request_id}\r\n"
            f"Content-Type: {PROBLEM_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        with suppress(OSError):
            client.sendall(head.encode() + body)
