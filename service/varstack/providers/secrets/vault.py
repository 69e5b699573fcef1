"""The KV version 2 engine of Vault or OpenBao."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import TYPE_CHECKING
from urllib.parse import quote

from varstack.model.secrets.stores import AuthMethod, Format, SecretStore, Setting, Version
from varstack.providers.secrets.reader import (
    HEADER_TEXT,
    LoginGate,
    LoginRefusedError,
    ReadableKind,
    Secret,
    SecretError,
    SecretReader,
    tries,
)

if TYPE_CHECKING:
    from varstack.engine.values.json import Json
    from varstack.providers.http import HttpSession, Reply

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


class Vault(ReadableKind):
    name, title = "vault-kv2", "Vault"
    names = Format("[^/].*", "start with no slash")
    settings = (
        Setting(
            "url",
            "Address",
            "For Vault: that of the active node, or of a load balancer.",
            "url",
            required=True,
            is_destination=True,
        ),
        Setting(
            "mount",
            "Mount",
            "For Vault: where its KV version 2 engine is; by default `secret`.",
            "path",
            default="secret",
        ),
        Setting(
            "namespace", "Namespace", "For Vault: a namespace of Vault Enterprise or OpenBao.", HEADER_TEXT
        ),
        Setting(
            "ca_cert",
            "CA certificates",
            "For Vault: PEM certificates to trust in place of the system's.",
            "certificates",
        ),
    )
    auth_methods = (
        AuthMethod(
            "approle",
            "an AppRole",
            (
                Setting("role_id", "AppRole's role id", "A Vault AppRole.", HEADER_TEXT, required=True),
                Setting(
                    "secret_id",
                    "AppRole's secret id",
                    "The AppRole's secret id.",
                    HEADER_TEXT,
                    True,
                    secret=True,
                ),
                Setting(
                    "mount",
                    "AppRole's mount",
                    "Where AppRole is mounted; by default `approle`.",
                    "path",
                    default="approle",
                ),
            ),
        ),
        AuthMethod(
            "token",
            "a token",
            (
                Setting(
                    "token", "A token", "A Vault token. It is never renewed.", HEADER_TEXT, True, secret=True
                ),
            ),
        ),
    )

    def reference_error(self, path: str, key: str | None, version: Version) -> str | None:
        if key is None:
            return "needs a key, since a secret in Vault is a map; write it as STORE:PATH#KEY"
        if path.startswith("/"):
            return "has a path that starts with a slash, but in Vault it is one beneath the mount"
        return "has text as its version, but Vault numbers them" if isinstance(version, str) else None

    @contextmanager
    def open(self, store: SecretStore, gate: LoginGate) -> Iterator[SecretReader]:
        from varstack.providers.http import HttpSession

        with HttpSession(store.timeout_seconds, store["ca_cert"]) as session:
            reader = _Reader(store, session, gate)
            try:
                yield reader
            finally:
                reader.log_out()


class _Reader:
    """A reader of Vault's secrets. It logs in once at most, whatever comes of it."""

    def __init__(self, store: SecretStore, session: HttpSession, gate: LoginGate) -> None:
        self._store = store
        self._session = session
        self._gate = gate
        self._deadline = time.monotonic() + store.timeout_seconds
        self._token = store.auth.get("token")
        self._login_failure: SecretError | None = None
        self._replies: dict[tuple[str, Version], Reply] = {}

    def read(self, path: str, key: str | None, version: Version) -> Secret:
        asked = (path, version)
        if asked not in self._replies:
            self._token = self._token or self._log_in_once()
            query = f"?version={version}" if version else ""
            self._replies[asked] = self._ask(
                "GET", f"{quote(self._store['mount'])}/data/{quote(path)}{query}"
            )
        return _secret(self._replies[asked], key or "")

    def log_out(self) -> None:
        """Give back an AppRole's token. If that fails, the token's own lifetime ends it."""
        if self._token and not self._store.auth.get("token"):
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
            "POST",
            f"auth/{quote(auth['mount'])}/login",
            {"role_id": auth["role_id"], "secret_id": auth["secret_id"]},
        )
        token = _member(reply.body, "auth").get("client_token")
        if not isinstance(token, str):
            raise LoginRefusedError("Vault refused the store's AppRole login")
        return token

    def _ask(self, method: str, route: str, body: object = None) -> Reply:
        from varstack.providers.http import UnreachableError

        headers = {
            "X-Vault-Request": "true",
            "X-Vault-Token": self._token,
            "X-Vault-Namespace": self._store["namespace"],
        }
        url = f"{self._store['url'].rstrip('/')}/v1/{route}"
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
