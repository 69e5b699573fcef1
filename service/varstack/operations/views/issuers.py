"""OIDC issuers, and the logins that they grant."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from varstack.model.access.grants import Actor, Grant
from varstack.model.access.issuers import Issuer, Rule
from varstack.model.access.shared_issuers import open_rules
from varstack.model.stamps import Stamp
from varstack.operations.views.base import View


class IssuerView(View, frozen=True):
    """Its `client_secret` is never shown. `warnings` tell of rules that would be refused today."""

    name: str
    issuer: str
    audience: str | None
    rules: tuple[Rule, ...]
    ca_cert: str | None
    lifetime_seconds: int
    revision: int
    actor: str
    at: datetime
    jwks: Mapping[str, Any] | None = None
    client_id: str | None = None
    scopes: tuple[str, ...] | None = None
    label: str | None = None
    warnings: list[str] | None = None


class DeviceCode(View, frozen=True):
    """Show the `user_code` and an address, and then ask with `device_code` every `interval` seconds."""

    device_code: str
    user_code: str
    verification_uri: str
    verification_uri_complete: str
    expires_in: int
    interval: int


class Login(View, frozen=True):
    """`token` is a bearer token. `name` and `claims` are what the audit trail will say of its holder."""

    token: str
    id: str
    name: str
    grants: tuple[Grant, ...]
    expires_at: datetime
    claims: Mapping[str, str]


class DeviceToken(Login, frozen=True):
    """A login, with the fields that a client of RFC 8628 reads. `access_token` is the same as `token`."""

    access_token: str
    token_type: str
    expires_in: int


def issuer_view(name: str, issuer: Issuer, stamp: Stamp) -> IssuerView:
    return IssuerView(
        name,
        issuer.issuer,
        issuer.audience,
        issuer.rules,
        issuer.ca_cert,
        issuer.lifetime_seconds,
        stamp.revision,
        stamp.actor,
        stamp.at,
        issuer.jwks,
        issuer.client_id,
        issuer.scopes if issuer.client_id else None,
        issuer.label,
        [f"rules[{index}] {fault}" for index, fault in open_rules(issuer).items()] or None,
    )


def login_view(token: str, actor: Actor) -> Login:
    assert actor.expires_at, "a login always expires"
    return Login(token, actor.id, actor.name, actor.grants, actor.expires_at, actor.claims or {})
