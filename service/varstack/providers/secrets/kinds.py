"""Every kind of secret store, by name. The API, the command line and the console follow from this table."""

from collections.abc import Iterable, Mapping
from typing import Any

from varstack.model.secrets.stores import Allowance, AuthMethod, SecretStore, Setting
from varstack.providers.secrets.aws import ParameterStore, SecretsManager
from varstack.providers.secrets.azure import KeyVault
from varstack.providers.secrets.google import SecretManager
from varstack.providers.secrets.reader import ReadableKind
from varstack.providers.secrets.vault import Vault

KINDS: dict[str, ReadableKind] = {
    kind.name: kind for kind in (Vault(), SecretsManager(), ParameterStore(), KeyVault(), SecretManager())
}


def _by_name(settings: Iterable[Setting]) -> dict[str, Setting]:
    """Where kinds share a field, its description has what each of them says."""
    merged: dict[str, Setting] = {}
    for setting in dict.fromkeys(settings):
        earlier = merged.get(setting.name)
        description = f"{earlier.description} {setting.description}" if earlier else setting.description
        merged[setting.name] = setting._replace(description=description)
    return merged


SETTINGS = _by_name(setting for kind in KINDS.values() for setting in kind.settings)
CREDENTIALS = _by_name(
    setting for kind in KINDS.values() for method in kind.auth_methods for setting in method.settings
)


def credential_name(method: AuthMethod, setting: Setting) -> str:
    """A credential's name in a form or as an option, where it stands beside the store's own settings."""
    return f"{method.name}_{setting.name}" if setting.name in SETTINGS else setting.name


def store_of(fields: Mapping[str, Any]) -> SecretStore:
    """A store from its flat form, as in the API and the database. Other kinds' fields are ignored."""
    kind = KINDS[fields["kind"]]
    settings = {setting.name: fields.get(setting.name) or setting.default for setting in kind.settings}
    auth: dict[str, str] = {}
    for method in kind.auth_methods:
        given = {
            setting.name: fields["auth"].get(setting.name) or setting.default for setting in method.settings
        }
        if all(given[setting.name] for setting in method.settings if setting.required):
            auth = auth or {name: text for name, text in given.items() if text}
    allow = tuple(
        Allowance(tuple(rule["environments"]), tuple(rule["paths"])) for rule in fields.get("allow", ())
    )
    return SecretStore(kind, settings, auth, fields.get("timeout_seconds", 5), allow)


def flat_form(store: SecretStore) -> dict[str, Any]:
    """The store as `store_of` takes it, with its credentials."""
    allow = [{"environments": rule.environments, "paths": rule.paths} for rule in store.allow]
    common = {"auth": store.auth, "timeout_seconds": store.timeout_seconds, "allow": allow}
    return {"kind": store.kind.name, **store.settings, **common}
