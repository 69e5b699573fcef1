"""Secret stores, without their credentials. The fields of each kind come from that kind's own file."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from msgspec import UNSET, UnsetType, defstruct

from varstack.model.secrets.stores import Allowance, SecretStore, Setting
from varstack.model.stamps import Stamp
from varstack.operations.views.base import View
from varstack.providers.secrets.kinds import KINDS, SETTINGS

_METHODS = [method for kind in KINDS.values() for method in kind.auth_methods]
_SHOWN = {setting.name for method in _METHODS if not method.has_secret for setting in method.settings}


class _Auth(View, frozen=True):
    method: str
    redacted: bool


class _Store(View, frozen=True, kw_only=True):
    name: str
    kind: str
    timeout_seconds: int
    auth: "StoreAuthView"
    allow: tuple[Allowance, ...]
    revision: int
    actor: str
    at: datetime


def _with_fields(name: str, base: type[View], fields: list[Any], description: str) -> Any:
    return defstruct(name, fields, bases=(base,), module=__name__, namespace={"__doc__": description})


def _type_of(setting: Setting) -> Any:
    return str | UnsetType if setting.required or setting.default else str | UnsetType | None


if TYPE_CHECKING:
    StoreAuthView = _Auth
    SecretStoreView = _Store
else:
    StoreAuthView = _with_fields(
        "StoreAuthView",
        _Auth,
        [
            ("method", Literal[*{method.name for method in _METHODS}]),
            *((name, str | None, None) for name in sorted(_SHOWN)),
        ],
        "Credentials are never shown. Send this back unchanged to keep them. `service` is the service's own.",
    )
    SecretStoreView = _with_fields(
        "SecretStoreView",
        _Store,
        [(name, _type_of(setting), UNSET) for name, setting in SETTINGS.items()],
        "A secret store. It has the settings of its own kind alone.",
    )


def secret_store_view(name: str, store: SecretStore, stamp: Stamp) -> SecretStoreView:
    return SecretStoreView(
        name=name,
        kind=store.kind.name,
        **store.settings,
        timeout_seconds=store.timeout_seconds,
        auth=StoreAuthView(store.auth_method.name, True, **store.shown_auth),
        allow=store.allow,
        revision=stamp.revision,
        actor=stamp.actor,
        at=stamp.at,
    )
