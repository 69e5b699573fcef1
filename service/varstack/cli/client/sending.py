"""Sending a request, and sending it again where that is safe. A redirect is never followed."""

import ssl
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from http.client import IncompleteRead
from typing import Any

from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError, ReadTimeoutError

from varstack import __version__
from varstack.cli.client.messages import MAY_HAVE_APPLIED, PROBLEM_TYPE, Request, Response
from varstack.cli.failures import CommandError
from varstack.cli.output.terminal import Styled, note
from varstack.outbound import (
    NotConnectedError,
    ProxySettingError,
    cause_of,
    open_pool,
    proxy_for,
    tls_context,
)

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60
_CHUNK_BYTES = 1 << 16
_HEADERS = {"User-Agent": f"varstack/{__version__} Python/{sys.version.split()[0]}", "Connection": "close"}


def send(
    request: Request, streamed: bool, timeout: float, most_retries: int, ca_cert: str | None
) -> Response:
    url = request.url.geturl()
    try:
        proxy = proxy_for(url)
    except ProxySettingError as failure:
        raise CommandError("invalid_setting", str(failure)) from None
    retries = _Retries(
        most_retries,
        allowed_methods=None,
        status_forcelist=(502, 503, 504) if request.waits_itself else (429, 502, 503, 504),
        respect_retry_after_header=False,
        raise_on_status=False,
        backoff_factor=FIRST_PAUSE,
        backoff_jitter=FIRST_PAUSE / 2,
        backoff_max=LONGEST_PAUSE,
    )
    retries.rules = rules = _RetryRules(request, timeout, proxy and proxy.host)
    pool = open_pool(proxy, _tls_context(ca_cert) if request.url.scheme == "https" else None)
    try:
        with pool:
            answer = pool.request(
                request.method,
                url,
                request.body,
                headers={**_HEADERS, **request.headers},
                timeout=timeout,
                retries=retries,
                redirect=False,
                preload_content=not streamed,
            )
            body = b"" if streamed and answer.status == 200 else answer.data
    except HTTPError as failure:
        raise rules.error(failure)[0] from None
    except KeyboardInterrupt:
        if request.repeatable:
            raise
        raise CommandError("interrupted", "the answer was not waited for", MAY_HAVE_APPLIED) from None
    return Response(answer.status, answer.headers, _media_type(answer), body, partial(_chunks, answer))


class _RetryRules:
    """Which failures are tried again. docs/cli.md has the table."""

    def __init__(self, request: Request, timeout: float, proxy: str | None) -> None:
        self.host = request.url.netloc
        self._repeatable, self._timeout = request.repeatable, timeout
        self._place = self.host + (f" through the proxy {proxy}" if proxy else "")

    def repeats(self, answer: BaseHTTPResponse) -> bool:
        # A gateway may answer 502 to 504 after it has passed the request on. varstack's own 503 is a refusal.
        refused = answer.status == 429 or (answer.status == 503 and _media_type(answer) == PROBLEM_TYPE)
        return refused or self._repeatable

    def error(self, failure: BaseException) -> tuple[CommandError, bool]:
        """The failure in the command's words, and whether to try again."""
        failure = cause_of((failure.reason or failure) if isinstance(failure, MaxRetryError) else failure)
        if isinstance(failure, NotConnectedError):
            return self._unconnected(failure.cause)
        caution = "" if self._repeatable else MAY_HAVE_APPLIED
        if isinstance(failure, ReadTimeoutError) or any(
            isinstance(cause, TimeoutError) for cause in failure.args
        ):
            summary = f"{self.host} did not answer within {self._timeout:g} s"
            detail = f"VARSTACK_TIMEOUT sets the limit. {caution}".strip()
            return CommandError("timed_out", summary, detail), False
        summary = f"the connection to {self.host} broke: {_reason(failure)}"
        return CommandError("connection_failed", summary, caution), self._repeatable

    def _unconnected(self, cause: BaseException) -> tuple[CommandError, bool]:
        if isinstance(cause, ssl.SSLCertVerificationError):
            summary = f"the certificate of {self._place} is not trusted: {cause.verify_message.rstrip('.')}"
            detail = "For a CA of your own, put its file in VARSTACK_CA_CERT."
            return CommandError("tls_failed", summary, detail), False
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
            detail = "If the service speaks plain HTTP, its address starts with http://."
            return CommandError("tls_failed", f"TLS with {self._place} failed: {cause.reason}", detail), False
        summary = f"cannot connect to {self._place}: {_reason(cause)}"
        detail = "Check the address, and that the service is running."
        return CommandError("connection_failed", summary, detail), True


class _Retries(Retry):
    rules: _RetryRules

    def new(self, **changes: Any) -> "_Retries":
        following = super().new(**changes)
        following.rules = self.rules
        return following

    def increment(self, method: str | None = None, url: str | None = None, *rest: Any, **outcome: Any) -> Any:
        answer, failure = outcome.get("response"), outcome.get("error")
        if failure:
            repeats = self.rules.error(failure)[1]
        else:
            repeats = (
                answer is not None
                and self.rules.repeats(answer)
                and self._asked_pause(answer) <= LONGEST_PAUSE
            )
        return Retry.increment(self if repeats else self.new(total=0), method, url, *rest, **outcome)

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        # urllib3 would not pause at all after the first try.
        pause = max(self.get_backoff_time(), FIRST_PAUSE, self._asked_pause(response) if response else 0)
        failure, status = self.history[-1].error, self.history[-1].status
        reason = self.rules.error(failure)[0].message if failure else f"{self.rules.host} answered {status}"
        note(Styled(f"{reason}; trying again in {pause:.1f} s", "faint"))
        time.sleep(pause)

    def _asked_pause(self, answer: BaseHTTPResponse) -> float:
        with suppress(InvalidHeader, ValueError, OverflowError):
            return self.get_retry_after(answer) or 0
        return 0


def _tls_context(ca_cert: str | None) -> ssl.SSLContext:
    try:
        return tls_context(ca_file=ca_cert)
    except OSError:
        summary = f"VARSTACK_CA_CERT names {ca_cert}, which is not a readable file of certificates"
        raise CommandError("invalid_setting", summary, "Give the path of a PEM file.") from None


def _media_type(answer: BaseHTTPResponse) -> str:
    return answer.headers.get("Content-Type", "text/plain").partition(";")[0].strip().lower()


def _chunks(answer: BaseHTTPResponse) -> Iterator[bytes]:
    try:
        with answer:
            while chunk := answer.read1(_CHUNK_BYTES):
                yield chunk
    except HTTPError as failure:
        summary = f"the answer was cut short: {_reason(failure)}"
        raise CommandError("connection_failed", summary, "What was written is incomplete.") from None


def _reason(failure: BaseException) -> str:
    # urllib3 gives the error that it caught as its own last argument.
    cause = failure.args[-1] if isinstance(failure, HTTPError) else failure
    if isinstance(cause, OSError):
        return (cause.strerror or str(cause)).lower()
    if isinstance(failure, ReadTimeoutError):
        return "timed out"
    return "it ended early" if isinstance(cause, IncompleteRead | str) else "the answer is not HTTP"
