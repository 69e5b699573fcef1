"""Azure Key Vault, read through Azure's SDK."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from varstack.model.secrets.stores import AuthMethod, Format, SecretStore, Setting, Version
from varstack.providers.loopback import is_loopback
from varstack.providers.secrets.reader import (
    HEADER_TEXT,
    OWN_CREDENTIALS,
    CloudKind,
    Secret,
    SecretError,
    StaleClientError,
    ThrottledError,
)

_ID = Format("[A-Za-z0-9.-]+", "must be an id, such as 00000000-0000-0000-0000-000000000000")
_FOREIGN = "the reply is not that of this Key Vault; check the store's url"
# By the inner error's code, which tells one 403 from another.
_FORBIDDEN = {
    "SecretDisabled": "it is disabled",
    "ForbiddenByFirewall": "access is forbidden: the vault's firewall doesn't let the service in",
    "ForbiddenByConnection": "access is forbidden: the vault takes only private connections",
}


class KeyVault(CloudKind):
    """A name has no folders and no case, so `allow` compares the parts between its dashes, in any case."""

    name, title, provider = "azure-key-vault", "Azure Key Vault", "Azure"
    extra, modules = "azure", ("azure.identity", "azure.keyvault.secrets")
    names = Format("[A-Za-z0-9-]{1,127}", "have only letters, digits and dashes")
    separators = "-"
    settings = (
        Setting(
            "url",
            "Address",
            "For Azure: the vault's, such as `https://acme.vault.azure.net`.",
            "url",
            required=True,
            is_destination=True,
        ),
        Setting(
            "authority_url",
            "Authority",
            "For Azure: where to sign in, if it is a national cloud such as `https://login.microsoftonline.us`.",
            "url",
            is_destination=True,
        ),
    )
    auth_methods = (
        OWN_CREDENTIALS,
        AuthMethod(
            "client_secret",
            "an application's secret",
            (
                Setting("tenant_id", "The tenant's id", "An Entra tenant.", _ID, required=True),
                Setting("client_id", "An application's id", "An Entra application.", _ID, required=True),
                Setting(
                    "client_secret", "Its secret", "The application's secret.", HEADER_TEXT, True, secret=True
                ),
            ),
        ),
    )

    def setting_errors(self, settings: Mapping[str, str | None], auth: Mapping[str, str]) -> dict[str, str]:
        rule = "must be https, with a host and no path"
        urls = {name: url for name, url in settings.items() if url}
        return {name: rule for name, url in urls.items() if not re.fullmatch("https://[^/]+/?", url)}

    def reference_error(self, path: str, key: str | None, version: Version) -> str | None:
        if version is None or re.fullmatch("[0-9a-fA-F]{32}", str(version)):
            return None
        return "has a version that is not Key Vault's, which is 32 hexadecimal digits"

    def parts(self, path: str) -> list[str]:
        return super().parts(path.lower())

    def connect(self, store: SecretStore) -> Any:
        from azure.identity import ClientSecretCredential, DefaultAzureCredential
        from azure.keyvault.secrets import SecretClient

        # They would log each request, and each failure in the store's own words.
        for name in ("azure", "msal"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        authority = store["authority_url"]
        options = _http_options(store, authority)
        # Azure's public cloud would be asked whether it knows another authority.
        options |= {"authority": authority, "disable_instance_discovery": True} if authority else {}
        with self._errors():
            credential = (
                ClientSecretCredential(**store.auth, **options)
                if store.auth
                else DefaultAzureCredential(**options)
            )
            return SecretClient(store["url"], credential, **_http_options(store, store["url"]))

    def fetch(self, store: SecretStore, client: Any, path: str, version: Version, seconds: float) -> Secret:
        with self._errors():
            secret = client.get_secret(path, version, connection_timeout=seconds, read_timeout=seconds)
            if not isinstance(secret.value, str):
                raise SecretError(_FOREIGN)
            return Secret(secret.value, secret.properties.version)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from azure.core import exceptions
        from azure.identity import CredentialUnavailableError

        try:
            yield
        except CredentialUnavailableError:
            raise StaleClientError("the service has no Azure credentials of its own") from None
        except (exceptions.ServiceRequestTimeoutError, exceptions.ServiceResponseTimeoutError):
            raise self.timed_out() from None
        except exceptions.ServiceRequestError:
            raise StaleClientError("Azure could not be reached, or failed the TLS handshake", True) from None
        except (exceptions.ServiceResponseError, exceptions.IncompleteReadError):
            raise StaleClientError("Azure broke off the connection", True) from None
        except exceptions.ClientAuthenticationError as refusal:
            raise _not_signed_in(refusal) from None
        except exceptions.HttpResponseError as refusal:
            raise _refused(refusal) from None
        except (exceptions.AzureError, LookupError, TypeError, ValueError, AttributeError):
            # The SDK also refuses so a challenge for a token that is not for this vault's domain.
            raise SecretError(_FOREIGN) from None


def _http_options(store: SecretStore, url: str) -> dict[str, Any]:
    """No retry of the SDK's own, and no redirect, which would carry a credential to another host."""
    seconds = store.timeout_seconds
    options = {
        "retry_total": 0,
        "permit_redirects": False,
        "connection_timeout": seconds,
        "read_timeout": seconds,
    }
    return options | ({"proxies": {"no_proxy": "*", "https": ""}} if is_loopback(url) else {})


def _not_signed_in(refusal: Any) -> SecretError:
    """The SDK reports every failure to get a token in this way, one of the network too."""
    from azure.core.exceptions import ServiceRequestError, ServiceResponseError

    causes = [refusal]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    is_down = any(isinstance(cause, ServiceRequestError | ServiceResponseError) for cause in causes)
    if is_down or (refusal.status_code or 0) >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return StaleClientError("Azure's sign-in could not be reached, or is failing", transient=True)
    return StaleClientError(
        "access is forbidden: Azure refused the store's credentials, which are missing, wrong or have expired"
    )


def _refused(refusal: Any) -> Exception:
    status = refusal.status_code or 0
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return ThrottledError()
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return SecretError(f"Azure failed with status {status}", transient=True)
    if status == HTTPStatus.NOT_FOUND:
        return SecretError("it is missing: the name or version was not found, or it was deleted")
    if status == HTTPStatus.FORBIDDEN:
        code = (getattr(refusal.error, "innererror", None) or {}).get("code", "")
        return SecretError(
            _FORBIDDEN.get(code, "access is forbidden: the store's credentials may not read it")
        )
    if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        return SecretError("Azure redirected the request, which is not followed; check the store's url")
    return SecretError(
        _FOREIGN if status == HTTPStatus.OK else f"Azure refused the request with status {status}"
    )
