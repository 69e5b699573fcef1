"""JSON over HTTP to an outside system, bounded in time and size."""

import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import TracebackType
from typing import Self
from urllib.parse import urlsplit

import urllib3
from urllib3.util import Url

from varstack.engine.limits import MB
from varstack.engine.values.json import Json
from varstack.model import exact_json
from varstack.outbound import (
    NotConnectedError,
    ProxySettingError,
    cause_of,
    open_pool,
    proxy_for,
    tls_context,
)
from varstack.providers.loopback import is_loopback

MAX_REPLY_BYTES = 4 * MB
_CHUNK_BYTES = 64 * 1024


class UnreachableError(Exception):
    """No usable reply came. The message completes a sentence that starts with the system's name."""


@dataclass(frozen=True, slots=True)
class Reply:
    """An HTTP response. `body` is empty unless it was a JSON object."""

    status: int
    body: Mapping[str, Json] = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)


class HttpSession:
    """Requests that share one deadline. A redirect is not followed: it would carry credentials elsewhere."""

    def __init__(self, seconds: float, ca_cert: str | None = None) -> None:
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._ca_cert = ca_cert
        self._pools: dict[tuple[Url | None, bool], urllib3.PoolManager] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, failure: object, trace: TracebackType | None) -> None:
        for pool in self._pools.values():
            pool.clear()

    def request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None = None,
        body: object = None,
        content: bytes | None = None,
        read_body: bool = True,
    ) -> Reply:
        """Send a request. `body` is sent as JSON, and `content` as it is."""
        proxy = _proxy_for(url)
        try:
            timeout = urllib3.Timeout(total=self._time_left())
            with self._pool(proxy, urlsplit(url).scheme == "https").request(
                method,
                url,
                headers=headers,
                json=body,
                body=content,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            ) as response:
                data = _object(self._content(response)) if read_body else {}
                return Reply(response.status, data, response.headers)
        except urllib3.exceptions.HTTPError as failure:
            raise self._unreachable(cause_of(failure), proxy) from None

    def _pool(self, proxy: Url | None, is_tls: bool) -> urllib3.PoolManager:
        if (proxy, is_tls) not in self._pools:
            self._pools[proxy, is_tls] = open_pool(
                proxy, tls_context(ca_text=self._ca_cert or None) if is_tls else None
            )
        return self._pools[proxy, is_tls]

    def _unreachable(self, failure: BaseException, proxy: Url | None) -> UnreachableError:
        if not isinstance(failure, NotConnectedError):
            is_slow = isinstance(failure, urllib3.exceptions.TimeoutError)
            return self._too_slow() if is_slow else UnreachableError("broke off the connection")
        if isinstance(failure.cause, ssl.SSLError):
            return UnreachableError(f"failed the TLS handshake ({failure.cause})")
        if isinstance(failure.cause, TimeoutError) and time.monotonic() >= self._deadline:
            return self._too_slow()
        return UnreachableError(
            "could not be reached" + (f" through the proxy {proxy.host}" if proxy else "")
        )

    def _content(self, response: urllib3.BaseHTTPResponse) -> bytes:
        content = bytearray()
        while chunk := response.read1(_CHUNK_BYTES):
            content += chunk
            self._time_left()
            if len(content) > MAX_REPLY_BYTES:
                raise UnreachableError(f"sent more than {MAX_REPLY_BYTES:,} bytes")
        return bytes(content)

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise self._too_slow()
        return left

    def _too_slow(self) -> UnreachableError:
        return UnreachableError(f"timed out: it was too slow to answer within {self._seconds:g} seconds")


def _proxy_for(url: str) -> Url | None:
    # What is sent in the clear to this machine, such as to a Vault agent, must not leave it.
    if url.startswith("http:") and is_loopback(url):
        return None
    try:
        return proxy_for(url)
    except ProxySettingError as failure:
        raise UnreachableError(f"could not be reached, because the service's {failure}") from None


def _object(content: bytes) -> Mapping[str, Json]:
    try:
        data = exact_json.loads(content.decode())
    except (ValueError, ArithmeticError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}
