"""Reading secrets from the KV version 2 engine of Vault or OpenBao."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from urllib.parse import quote

from varstack.engine.values.json import Json
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.entries import SecretRef
from varstack.providers.http import HttpSession, Reply, UnreachableError
from varstack.providers.secrets.reader import LoginRefusedError, Secret, SecretError, tries

# Given a login and a deadline, it gives the login's token, or raises SecretError without trying it.
LoginGate = Callable[[Callable[[], str], float], str]

# Statuses that mean the same on every route: the reason, and whether trying again may help.
_FAILURES: dict[int, tuple[str, bool]] = {
    HTTPStatus.PRECONDITION_FAILED: ("Vault's replica is behind", True),
    HTTPStatus.TOO_MANY_REQUESTS: ("Vault is limiting the rate of requests", True),
    HTTPStatus.SERVICE_UNAVAILABLE: ("Vault is sealed or under maintenance", True),
    HTTPStatus.TEMPORARY_REDIRECT: (
        "Vault redirected the request; set the store's url to the active node",
        False,
    ),
}


class Vault:
    """A reader of Vault's secrets. It logs in once at most, whatever comes of it."""

    def __init__(self, store: SecretStore, session: HttpSession, gate: LoginGate) -> None:
        self._store = store
        self._session = session
        self._gate = gate
        self._deadline = time.monotonic() + store.timeout_seconds
        self._token = store.auth.token
        self._login_failure: SecretError | None = None
        self._replies: dict[tuple[str, int | str | None], Reply] = {}

    def read(self, reference: SecretRef) -> Secret:
        asked = (reference.path, reference.version)
        if asked not in self._replies:
            self._token = self._token or self._log_in_once()
            version = f"?version={reference.version}" if reference.version else ""
            self._replies[asked] = self._ask(
                "GET", f"{quote(self._store.mount)}/data/{quote(reference.path)}{version}"
            )
        return _secret(self._replies[asked], reference.key or "")

    def log_out(self) -> None:
        """Give back an AppRole's token. If that fails, the token's own lifetime ends it."""
        if self._token and not self._store.auth.token:
            with suppress(SecretError):
                self._ask("POST", "auth/token/revoke-self")

    def _log_in_once(self) -> str:
        if not self._login_failure:
            try:
                return self._gate(self._log_in, self._deadline)
            except SecretError as failure:
                self._login_failure = failure
        raise self._login_failure

    def _log_in(self) -> str:
        auth = self._store.auth
        reply = self._ask(
            "POST", f"auth/{quote(auth.mount)}/login", {"role_id": auth.role_id, "secret_id": auth.secret_id}
        )
        token = _member(reply.body, "auth").get("client_token")
        if not isinstance(token, str):
            raise LoginRefusedError("Vault refused the store's AppRole login")
        return token

    def _ask(self, method: str, route: str, body: object = None) -> Reply:
        headers = {
            "X-Vault-Request": "true",
            "X-Vault-Token": self._token,
            "X-Vault-Namespace": self._store.namespace,
        }
        url = f"{self._store.url.rstrip('/')}/v1/{route}"
        given = {name: value for name, value in headers.items() if value}
        try:
            # A replica may not know a new token yet. A new login would only start that again.
            for _ in tries(self._deadline):
                reply = self._session.request(method, url, given, body)
                if reply.status != HTTPStatus.PRECONDITION_FAILED:
                    break
        except UnreachableError as failure:
            raise SecretError(f"Vault {failure}", transient=True) from None
        if reply.status in _FAILURES:
            raise SecretError(*_FAILURES[reply.status])
        if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise SecretError(f"Vault failed with status {reply.status}", transient=True)
        return reply


@contextmanager
def open_vault(store: SecretStore, gate: LoginGate) -> Iterator[Vault]:
    with HttpSession(store.timeout_seconds, store.ca_cert) as session:
        vault = Vault(store, session, gate)
        try:
            yield vault
        finally:
            vault.log_out()


def _secret(reply: Reply, key: str) -> Secret:
    envelope = _member(reply.body, "data")
    metadata, data = _member(envelope, "metadata"), _member(envelope, "data")
    if reply.status == HTTPStatus.FORBIDDEN:
        raise SecretError("access is forbidden: the store's credentials have expired, or may not read it")
    # An engine that lacks the path gives an empty list of errors.
    if reply.status == HTTPStatus.NOT_FOUND and reply.body.get("errors"):
        raise SecretError("the engine is missing: check the store's mount and namespace")
    if reply.status == HTTPStatus.NOT_FOUND and not metadata:
        raise SecretError("it is missing: the path or version was not found")
    if reply.status == HTTPStatus.NOT_FOUND:
        raise SecretError("it was deleted and destroyed" if metadata.get("destroyed") else "it was deleted")
    if reply.status != HTTPStatus.OK or not metadata:
        raise SecretError(
            f"the reply (status {reply.status}) is not that of a KV version 2 engine; check url and mount"
        )
    if key not in data:
        raise SecretError(f'the key "{key}" is missing from it')
    version = metadata.get("version")
    return Secret(data[key], version if isinstance(version, int) else None)


def _member(parent: Mapping[str, Json], name: str) -> Mapping[str, Json]:
    member = parent.get(name)
    return member if isinstance(member, dict) else {}
