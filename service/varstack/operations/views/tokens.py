"""Views of tokens and their holders."""

from collections.abc import Mapping
from datetime import datetime

from varstack.model.access.grants import Actor, Grant
from varstack.model.stamps import Stamp
from varstack.operations.views.base import View


class Identity(View, frozen=True):
    """Whoever holds a token. `claims` are those of an OIDC login."""

    id: str
    name: str
    grants: tuple[Grant, ...]
    expires_at: datetime | None
    claims: Mapping[str, str] | None = None


class TokenView(View, frozen=True):
    """`token` is there once, in the answer that makes it. `actor` made it."""

    id: str
    name: str
    grants: tuple[Grant, ...]
    expires_at: datetime | None
    revision: int
    actor: str
    at: datetime
    token: str | None = None


def identity_view(actor: Actor) -> Identity:
    return Identity(actor.id, actor.name, actor.grants, actor.expires_at, actor.claims)


def token_view(holder: Actor, stamp: Stamp, secret: str | None = None) -> TokenView:
    return TokenView(
        holder.id,
        holder.name,
        holder.grants,
        holder.expires_at,
        stamp.revision,
        stamp.actor,
        stamp.at,
        secret,
    )
