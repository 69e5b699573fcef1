"""JSON over HTTP to an outside system, bounded in time and size."""

import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import TracebackType
from typing import Self

import urllib3

from varstack.engine.limits import MB
from varstack.engine.values.json import Json
from varstack.model import exact_json

MAX_REPLY_BYTES = 4 * MB
_CHUNK_BYTES = 64 * 1024


class UnreachableError(Exception):
    """No usable reply came. The message completes a sentence that starts with the system's name."""


@dataclass(frozen=True, slots=True)
class Reply:
    """`body` is empty unless the reply was a JSON object."""

    status: int
    body: Mapping[str, Json] = field(repr=False)


class Conversation:
    """Requests that share one deadline. A redirect is not followed: it would carry credentials elsewhere."""

    def __init__(self, seconds: float, ca_cert: str | None = None) -> None:
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        context = ssl.create_default_context(cadata=ca_cert) if ca_cert else None
        self._pool = urllib3.PoolManager(retries=False, ssl_context=context)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, failure: object, trace: TracebackType | None) -> None:
        self._pool.clear()

    def ask(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None = None,
        body: object = None,
        content: bytes | None = None,
    ) -> Reply:
        """`body` is sent as JSON, and `content` as it is."""
        try:
            timeout = urllib3.Timeout(total=self._time_left())
            with self._pool.request(
                method,
                url,
                headers=headers,
                json=body,
                body=content,
                timeout=timeout,
                redirect=False,
                preload_content=False,
            ) as response:
                return Reply(response.status, _object(self._content(response)))
        except urllib3.exceptions.NewConnectionError:
            raise UnreachableError("could not be reached") from None
        except urllib3.exceptions.TimeoutError:
            raise self._too_slow() from None
        except urllib3.exceptions.SSLError as failure:
            raise UnreachableError(f"failed the TLS handshake ({failure})") from None
        except urllib3.exceptions.HTTPError:
            raise UnreachableError("broke off the connection") from None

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


def _object(content: bytes) -> Mapping[str, Json]:
    try:
        data = exact_json.loads(content.decode())
    except (ValueError, ArithmeticError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}
