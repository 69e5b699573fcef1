"""Sending a request, and sending it again where that is safe. A redirect is never followed."""

import http.client
import random
import ssl
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import NamedTuple
from urllib.parse import SplitResult

from varstack import __version__
from varstack.cli.client.connections import make_connection, proxy_for, proxy_headers
from varstack.cli.failures import CommandError
from varstack.cli.output.terminal import Styled, note

PROBLEM_TYPE = "application/problem+json"
CONNECT_SECONDS = 10
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60
_BROKEN = (OSError, http.client.HTTPException)
_CHUNK_BYTES = 1 << 16
MAY_HAVE_APPLIED = (
    "The change may have been made all the same: look at `varstack audit` before you repeat it."
)


class Request(NamedTuple):
    """`repeatable` says that no harm is done if it arrives twice."""

    method: str
    url: SplitResult
    headers: Mapping[str, str]
    body: bytes | None = None
    repeatable: bool = True

    def __repr__(self) -> str:
        return f"<{self.method} request>"


class Response:
    """`body` has it all, unless the answer is streamed: then `chunks()` reads it."""

    def __init__(self, answer: http.client.HTTPResponse, streamed: bool) -> None:
        self.status = answer.status
        self.headers = answer.headers
        self.media_type = answer.headers.get_content_type()
        self.body = b"" if streamed else answer.read()
        self._answer = answer

    def chunks(self) -> Iterator[bytes]:
        try:
            with self._answer:
                while chunk := self._answer.read1(_CHUNK_BYTES):
                    yield chunk
                if self._answer.length:
                    raise http.client.IncompleteRead(b"")
        except _BROKEN as failure:
            summary = f"the answer was cut short: {_reason(failure)}"
            raise CommandError("connection_failed", summary, "What was written is incomplete.") from None


class _TransientError(CommandError):
    """The request did nothing, and may get through later."""


class Transport(NamedTuple):
    """`timeout` is the longest silence, in seconds."""

    timeout: float
    retries: int
    ca_cert: str | None = None

    def send(self, request: Request, streamed: bool = False) -> Response:
        """The last answer, whatever its status. Raises CommandError if there is none."""
        for attempt in count():
            pause = min(FIRST_PAUSE * 2**attempt * random.uniform(0.75, 1.25), LONGEST_PAUSE)
            try:
                response = self._attempt(request, streamed)
            except _TransientError as failure:
                if attempt == self.retries:
                    raise
                reason = failure.message
            else:
                pause = max(pause, _retry_after(response))
                if (
                    attempt == self.retries
                    or pause > LONGEST_PAUSE
                    or not _worth_repeating(request, response)
                ):
                    break
                reason = f"{request.url.netloc} answered {response.status}"
            note(Styled(f"{reason}; trying again in {pause:.1f} s", "faint"))
            time.sleep(pause)
        return response

    def _attempt(self, request: Request, streamed: bool) -> Response:
        url, proxy = request.url, proxy_for(request.url)
        headers = {
            "User-Agent": f"varstack/{__version__} Python/{sys.version.split()[0]}",
            "Connection": "close",
            **request.headers,
        }
        target = url._replace(scheme="", netloc="").geturl()
        if proxy and url.scheme == "http":
            target, headers = url.geturl(), headers | proxy_headers(proxy)
        connection = self._connect(url, proxy)
        try:
            # A service that refuses a body may answer and hang up before all of it is sent.
            with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
                connection.request(request.method, target, request.body, headers)
            answer = connection.getresponse()
            return Response(answer, streamed and answer.status == http.client.OK)
        except _BROKEN as failure:
            connection.close()
            raise self._unanswered(request, failure) from None
        except KeyboardInterrupt:
            if request.repeatable:
                raise
            raise CommandError("interrupted", "the answer was not waited for", MAY_HAVE_APPLIED) from None

    def _connect(self, url: SplitResult, proxy: SplitResult | None) -> http.client.HTTPConnection:
        connection = make_connection(url, proxy, self.ca_cert, min(self.timeout, CONNECT_SECONDS))
        place = url.netloc + (f" through the proxy {proxy.hostname}" if proxy else "")
        try:
            connection.connect()
        except _BROKEN as failure:
            connection.close()
            raise _unconnected(place, failure) from None
        connection.sock.settimeout(self.timeout)
        return connection

    def _unanswered(self, request: Request, failure: Exception) -> CommandError:
        caution = "" if request.repeatable else MAY_HAVE_APPLIED
        if isinstance(failure, TimeoutError):
            summary = f"{request.url.netloc} did not answer within {self.timeout:g} s"
            return CommandError("timed_out", summary, f"VARSTACK_TIMEOUT sets the limit. {caution}".strip())
        kind = _TransientError if request.repeatable else CommandError
        summary = f"the connection to {request.url.netloc} broke: {_reason(failure)}"
        return kind("connection_failed", summary, caution)


def _unconnected(place: str, failure: Exception) -> CommandError:
    if isinstance(failure, ssl.SSLCertVerificationError):
        summary = f"the certificate of {place} is not trusted: {failure.verify_message.removesuffix('.')}"
        return CommandError("tls_failed", summary, "For a CA of your own, put its file in VARSTACK_CA_CERT.")
    if isinstance(failure, ssl.SSLError) and not isinstance(failure, ssl.SSLEOFError):
        detail = "If the service speaks plain HTTP, its address starts with http://."
        return CommandError("tls_failed", f"TLS with {place} failed: {failure.reason}", detail)
    detail = "Check the address, and that the service is running."
    return _TransientError("connection_failed", f"cannot connect to {place}: {_reason(failure)}", detail)


def _reason(failure: Exception) -> str:
    if isinstance(failure, OSError):
        return (failure.strerror or str(failure)).lower()
    return "it ended early" if isinstance(failure, http.client.IncompleteRead) else "the answer is not HTTP"


def _worth_repeating(request: Request, response: Response) -> bool:
    # A gateway may answer 502 to 504 after it has passed the request on. varstack's own 503 is a refusal.
    refused = response.status == 429 or (response.status == 503 and response.media_type == PROBLEM_TYPE)
    return refused or (request.repeatable and response.status in (502, 503, 504))


def _retry_after(response: Response) -> float:
    text = response.headers.get("Retry-After", "0").strip()
    try:
        return int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
