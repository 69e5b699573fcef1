"""OIDC issuers, and the logins that they grant."""

from collections.abc import Mapping
from datetime import datetime

from varstack.model.access.grants import Grant
from varstack.model.access.issuers import Issuer, Rule
from varstack.model.stamps import Stamp
from varstack.operations.views.base import View


class IssuerView(View, frozen=True):
    name: str
    issuer: str
    audience: str
    rules: tuple[Rule, ...]
    ca_cert: str | None
    lifetime_seconds: int
    revision: int
    actor: str
    at: datetime


class Login(View, frozen=True):
    """`token` is a bearer token. `name` and `claims` are what the audit trail will say of its holder."""

    token: str
    id: str
    name: str
    grants: tuple[Grant, ...]
    expires_at: datetime
    claims: Mapping[str, str]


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
    )
