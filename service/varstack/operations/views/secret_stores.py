"""Secret stores, without their credentials."""

from datetime import datetime
from typing import Literal

from varstack.model.secrets.stores import Allowance, SecretStore
from varstack.model.stamps import Stamp
from varstack.operations.views.base import View


class StoreAuthView(View, frozen=True):
    """Credentials are never shown. Send this back unchanged to keep them."""

    method: Literal["token", "approle"]
    redacted: bool


class SecretStoreView(View, frozen=True):
    name: str
    kind: str
    url: str
    mount: str
    namespace: str | None
    ca_cert: str | None
    timeout_seconds: int
    auth: StoreAuthView
    allow: tuple[Allowance, ...]
    revision: int
    actor: str
    at: datetime


def secret_store_view(name: str, store: SecretStore, stamp: Stamp) -> SecretStoreView:
    return SecretStoreView(
        name,
        store.kind,
        store.url,
        store.mount,
        store.namespace,
        store.ca_cert,
        store.timeout_seconds,
        StoreAuthView("token" if store.auth.token else "approle", redacted=True),
        store.allow,
        stamp.revision,
        stamp.actor,
        stamp.at,
    )
