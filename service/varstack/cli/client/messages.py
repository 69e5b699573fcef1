"""An HTTP request and its response, as plain data."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from varstack.cli.failures import CommandError

PROBLEM_TYPE = "application/problem+json"
MAY_HAVE_APPLIED = (
    "The change may have been made all the same: look at `varstack audit` before you repeat it."
)


class Request(NamedTuple):
    """An HTTP request. `repeatable` says that no harm is done if it arrives twice.

    With `waits_itself`, a 429 goes back to the caller, who knows how long to wait.
    """

    method: str
    url: SplitResult
    headers: Mapping[str, str]
    body: bytes | None = None
    repeatable: bool = True
    waits_itself: bool = False

    def __repr__(self) -> str:
        return f"<{self.method} request>"


class Response(NamedTuple):
    """An HTTP response. `body` has it all, unless it is streamed: then `chunks()` reads it."""

    status: int
    headers: Mapping[str, str]
    media_type: str
    body: bytes
    chunks: Callable[[], Iterator[bytes]]

    def __repr__(self) -> str:
        return f"<{self.status} response>"


def split_url(url: str, setting: str) -> SplitResult:
    """Raises CommandError, which names the setting and doesn't quote the URL: it may hold a password."""
    try:
        parts = urlsplit(url)
        usable = url.isascii() and url.isprintable() and " " not in url and parts.port != 0
        if usable and parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna"):
            return parts
    except ValueError:
        pass
    raise CommandError(
        "invalid_setting",
        f"{setting} is not a valid URL",
        "It should look like https://host.example.com:8443.",
    )
