"""Secret stores, without their credentials."""

from datetime import datetime
from typing import Any, Literal

from msgspec import UNSET, UnsetType

from varstack.model.secrets.stores import Allowance, SecretStore, StoreAuth, StoreKind
from varstack.model.stamps import Stamp
from varstack.operations.views.base import View


class StoreAuthView(View, frozen=True):
    """Credentials are never shown. Send this back unchanged to keep them. `service` is the service's own."""

    method: Literal["token", "approle", "service", "role", "access_key"]
    redacted: bool
    role_arn: str | None = None


class SecretStoreView(View, frozen=True, kw_only=True):
    """A Vault has all from `url` to `ca_cert`. A store in AWS has `region` and `endpoint_url` instead."""

    name: str
    kind: str
    url: str | UnsetType = UNSET
    mount: str | UnsetType = UNSET
    namespace: str | UnsetType | None = UNSET
    ca_cert: str | UnsetType | None = UNSET
    region: str | UnsetType = UNSET
    endpoint_url: str | UnsetType | None = UNSET
    timeout_seconds: int
    auth: StoreAuthView
    allow: tuple[Allowance, ...]
    revision: int
    actor: str
    at: datetime


def secret_store_view(name: str, store: SecretStore, stamp: Stamp) -> SecretStoreView:
    own: dict[str, Any] = (
        {"url": store.url, "mount": store.mount, "namespace": store.namespace, "ca_cert": store.ca_cert}
        if store.kind is StoreKind.VAULT
        else {"region": store.region, "endpoint_url": store.endpoint_url}
    )
    return SecretStoreView(
        name=name,
        kind=store.kind,
        **own,
        timeout_seconds=store.timeout_seconds,
        auth=_auth_view(store.auth),
        allow=store.allow,
        revision=stamp.revision,
        actor=stamp.actor,
        at=stamp.at,
    )


def _auth_view(auth: StoreAuth) -> StoreAuthView:
    if auth.is_for_vault:
        return StoreAuthView("token" if auth.token else "approle", redacted=True)
    if auth.role_arn:
        return StoreAuthView("role", redacted=True, role_arn=auth.role_arn)
    return StoreAuthView("access_key" if auth.access_key_id else "service", redacted=True)
