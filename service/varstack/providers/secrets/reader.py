"""What the kinds of secret store share: the reader's interface, its errors, and its retries."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, ClassVar, Protocol

from varstack.model import exact_json
from varstack.model.secrets.stores import AuthMethod, Format, SecretStore, StoreKind, Version

HEADER_TEXT = Format("[!-~]+", "must be ASCII with no spaces")
OWN_CREDENTIALS = AuthMethod("service", "the service's own credentials")
BINARY = "it is binary, and a variable holds text; store it as a string, such as base64"
_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)
_MOST_CLIENTS = 100

# Given a login and a deadline, it gives the login's token, or raises SecretError without trying it.
LoginGate = Callable[[Callable[[], str], float], str]


class SecretError(Exception):
    """Why a secret can't be read, in our words: the store's own are never passed on."""

    def __init__(self, reason: str, transient: bool = False) -> None:
        super().__init__(reason)
        self.transient = transient


class LoginRefusedError(SecretError):
    """The store refused the credentials, and may count the failure against them."""


class ThrottledError(Exception):
    """The store is limiting the rate of requests."""


class StaleClientError(SecretError):
    """A failure that a new client may not have: its credentials were refused, or its connection broke."""


@dataclass(frozen=True, slots=True)
class Secret:
    data: Any = field(repr=False)
    version: Version


class SecretReader(Protocol):
    """One fetch's access to a store. It asks for each secret once, so two keys of it agree."""

    def read(self, path: str, key: str | None, version: Version) -> Secret:
        """Read one secret. Raises SecretError."""


class ReadableKind(StoreKind):
    """A kind of store that the service can read. `extra` installs the `modules` that it needs."""

    extra: ClassVar[str] = ""
    modules: ClassVar[tuple[str, ...]] = ()

    def open(self, store: SecretStore, gate: LoginGate) -> AbstractContextManager[SecretReader]:
        """The reader for one fetch. The store is not contacted until the first read."""
        raise NotImplementedError

    def missing_extra(self) -> str | None:
        """What to install, if this installation can't read this kind."""
        try:
            if all(map(find_spec, self.modules)):
                return None
        except ModuleNotFoundError:
            pass
        return (
            f"the service cannot read {self.name} without its SDK. Install varstack with its {self.extra} "
            f"extra, as by `pip install '.[{self.extra}]'`, and restart it"
        )


class CloudKind(ReadableKind):
    """A kind whose secrets are text, read through an SDK's client. The client is kept, and no secret is."""

    # Whom a message names, such as "AWS".
    provider: ClassVar[str]

    def __init__(self) -> None:
        self.clients: dict[SecretStore, Any] = {}

    def connect(self, store: SecretStore) -> Any:
        """Make a client. Raises as `fetch` does."""
        raise NotImplementedError

    def fetch(self, store: SecretStore, client: Any, path: str, version: Version, seconds: float) -> Secret:
        """Read a secret's text. Raises SecretError or ThrottledError."""
        raise NotImplementedError

    def open(self, store: SecretStore, gate: LoginGate) -> AbstractContextManager[SecretReader]:
        return nullcontext(_CloudReader(self, store))

    def timed_out(self) -> SecretError:
        return SecretError(f"{self.provider} timed out: it was too slow to answer", transient=True)


class _CloudReader:
    def __init__(self, kind: CloudKind, store: SecretStore) -> None:
        self._kind, self._store = kind, store
        self._deadline = time.monotonic() + store.timeout_seconds
        self._secrets: dict[tuple[str, Version], Secret] = {}
        self._has_connected = False

    def read(self, path: str, key: str | None, version: Version) -> Secret:
        if (path, version) not in self._secrets:
            self._secrets[path, version] = self._fetch(path, version)
        whole = self._secrets[path, version]
        return whole if key is None else _field(whole, key)

    def _fetch(self, path: str, version: Version) -> Secret:
        for _ in tries(self._deadline):
            if (seconds := self._deadline - time.monotonic()) <= 0:
                raise self._kind.timed_out()
            try:
                return self._kind.fetch(self._store, self._client(), path, version, seconds)
            except ThrottledError:
                continue
            except StaleClientError:
                self._kind.clients.pop(self._store, None)
                if self._has_connected:
                    raise
        raise SecretError(f"{self._kind.provider} is limiting the rate of requests", transient=True)

    def _client(self) -> Any:
        clients = self._kind.clients
        if (client := clients.get(self._store)) is None:
            self._has_connected = True
            if len(clients) >= _MOST_CLIENTS:
                clients.clear()
            client = clients[self._store] = self._kind.connect(self._store)
        return client


def tries(deadline: float) -> Iterator[None]:
    """One try now, and more after growing pauses, for a refusal that soon passes."""
    yield
    for pause in _PAUSES:
        if time.monotonic() + 2 * pause > deadline:
            return
        time.sleep(pause)
        yield


def _field(whole: Secret, key: str) -> Secret:
    try:
        data = exact_json.loads(str(whole.data))
    except (ValueError, ArithmeticError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise SecretError(f'it is not a JSON object, so it has no key "{key}"')
    if key not in data:
        raise SecretError(f'the key "{key}" is missing from it')
    return Secret(data[key], whole.version)
