"""Google Secret Manager, read through Google's SDK over its REST transport."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from varstack.model.secrets.stores import AuthMethod, Format, SecretStore, Setting, Version
from varstack.providers.loopback import is_loopback
from varstack.providers.secrets.reader import (
    BINARY,
    OWN_CREDENTIALS,
    CloudKind,
    Secret,
    SecretError,
    StaleClientError,
    ThrottledError,
)

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_KEY = "service_account_key"
_FOREIGN = "the reply is not that of Google Secret Manager; check the store's endpoint_url"


class SecretManager(CloudKind):
    """A name has no folders, so `allow` compares the parts between its dashes and underscores."""

    name, title, provider = "gcp-secret-manager", "Google Secret Manager", "Google"
    extra, modules = "gcp", ("google.cloud.secretmanager_v1", "google_crc32c")
    names = Format("[A-Za-z0-9_-]{1,255}", "have only letters, digits, dashes and underscores")
    separators = "-_"
    settings = (
        Setting(
            "project",
            "Project",
            "For Google: the project's id or number.",
            Format("[a-z0-9][a-z0-9.:-]*", "must be a project's id or number"),
            required=True,
        ),
        Setting(
            "location",
            "Location",
            "For Google: the region of regional secrets, such as `europe-west1`.",
            Format("[a-z0-9-]+", "must be a region, such as europe-west1"),
        ),
        Setting(
            "endpoint_url", "Endpoint", "For Google: in place of the public one.", "url", is_destination=True
        ),
    )
    auth_methods = (
        OWN_CREDENTIALS,
        AuthMethod(
            "service_account",
            "a service account's key",
            (
                Setting(
                    _KEY,
                    "A service account's key",
                    "The JSON of a Google key file.",
                    "text",
                    True,
                    secret=True,
                ),
            ),
        ),
    )

    def setting_errors(self, settings: Mapping[str, str | None], auth: Mapping[str, str]) -> dict[str, str]:
        errors = {}
        if (url := settings["endpoint_url"]) and not (url.startswith("https://") or is_loopback(url)):
            errors["endpoint_url"] = "must be https, except on loopback"
        if _KEY in auth and not self.missing_extra():
            try:
                _key_credentials(auth[_KEY])
            except (ValueError, TypeError, AttributeError, RecursionError):
                errors["auth"] = f"has a {_KEY} that is not the JSON of a service account's key file"
                errors["auth"] += ", with a client_email, a token_uri and a private_key in PEM"
        return errors

    def reference_error(self, path: str, key: str | None, version: Version) -> str | None:
        if isinstance(version, str) and not re.fullmatch("[A-Za-z][A-Za-z0-9_-]{0,62}", version):
            return "has a version that is neither a number nor an alias"
        return None

    def connect(self, store: SecretStore) -> Any:
        import google.auth
        from google.cloud.secretmanager_v1 import SecretManagerServiceClient
        from google.cloud.secretmanager_v1.services.secret_manager_service import transports

        # Below this level it logs each request's headers and each reply.
        logging.getLogger("google").setLevel(logging.ERROR)
        regional = f"{store['location']}.rep." if store["location"] else ""
        host = store["endpoint_url"].rstrip("/") or f"https://secretmanager.{regional}googleapis.com"
        with self._errors():
            credentials = (
                _key_credentials(store.auth[_KEY]) if store.auth else google.auth.default(_SCOPES)[0]
            )
        # So a key signs its own tokens, and nothing is sent to the `token_uri` that its file names.
        transport = transports.SecretManagerServiceRestTransport(
            host=host, credentials=credentials, always_use_jwt_access=True
        )
        # The SDK has no option for these: no redirect is followed, and no proxy is used for this machine.
        transport._session.max_redirects = 0
        transport._session.trust_env = not is_loopback(host)
        return SecretManagerServiceClient(transport=transport)

    def fetch(self, store: SecretStore, client: Any, path: str, version: Version, seconds: float) -> Secret:
        import google_crc32c

        location = f"/locations/{store['location']}" if store["location"] else ""
        name = f"projects/{store['project']}{location}/secrets/{path}/versions/{version or 'latest'}"
        with self._errors():
            reply = client.access_secret_version(name=name, retry=None, timeout=seconds)
            number = int(reply.name.rpartition("/")[2])
        if "data_crc32c" not in reply.payload or reply.payload.data_crc32c != google_crc32c.value(
            reply.payload.data
        ):
            raise SecretError("it was damaged on the way: Google's checksum doesn't match", transient=True)
        try:
            return Secret(reply.payload.data.decode(), number)
        except UnicodeDecodeError:
            raise SecretError(BINARY) from None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        import requests
        from google.api_core.exceptions import GoogleAPICallError
        from google.auth import exceptions
        from google.protobuf.json_format import ParseError

        try:
            yield
        except GoogleAPICallError as refusal:
            raise _refused(refusal.code or 0, refusal.message) from None
        except exceptions.DefaultCredentialsError:
            raise StaleClientError("the service has no Google credentials of its own") from None
        except exceptions.GoogleAuthError as failure:
            is_transient = failure.retryable or isinstance(failure, exceptions.TransportError)
            raise StaleClientError(
                "the service could not renew its Google credentials", is_transient
            ) from None
        except requests.Timeout:
            raise self.timed_out() from None
        except requests.TooManyRedirects:
            raise SecretError("Google redirected the request, which is not followed") from None
        except requests.exceptions.SSLError:
            raise SecretError("Google failed the TLS handshake", True) from None
        except requests.RequestException:
            raise StaleClientError("Google could not be reached, or broke off the connection", True) from None
        except (ParseError, LookupError, TypeError, ValueError, AttributeError):
            raise SecretError(_FOREIGN) from None


def _key_credentials(text: str) -> Any:
    """Only a service account's key is taken. A file of another type could name a program to run."""
    from google.oauth2.service_account import Credentials

    return Credentials.from_service_account_info(json.loads(text), scopes=_SCOPES)  # type: ignore[no-untyped-call]


def _refused(status: int, message: str) -> Exception:
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return ThrottledError()
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return SecretError(f"Google failed with status {int(status)}", transient=True)
    if status == HTTPStatus.UNAUTHORIZED:
        return StaleClientError(
            "access is forbidden: Google refused the store's credentials, which are wrong or have expired"
        )
    if status == HTTPStatus.FORBIDDEN:
        return SecretError("access is forbidden: the store's credentials may not read it, or the API is off")
    if status == HTTPStatus.NOT_FOUND:
        return SecretError("it is missing: the name or version was not found, or it was deleted")
    # Only the message tells these apart.
    if state := re.search(r"\b(DISABLED|DESTROYED) state", message):
        return SecretError("it is disabled" if state[1] == "DISABLED" else "it was deleted and destroyed")
    return SecretError(f"Google refused the request with status {int(status)}")
