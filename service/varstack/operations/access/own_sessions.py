"""A person's own sessions, in browsers and on command lines."""

from datetime import UTC, datetime

from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.console_sessions import hash_of
from varstack.operations.context import RequestContext
from varstack.operations.views.base import View
from varstack.store.access.sessions import Client, drop_session, sessions_of

_ID_LENGTH = 16


class SessionView(View, frozen=True):
    """A sign-in that has not ended. `current` is the one that asks.

    `client` and `started_at` are null for one that release 0.1.0 began.
    """

    id: str
    client: Client | None
    started_at: datetime | None
    expires_at: datetime
    current: bool


def list_sessions(context: RequestContext, secret: str) -> list[SessionView]:
    """The caller's sessions. `secret` is the cookie or the token that asks."""
    own = (hash_of(context.service, secret), context.store.signer.token(secret))
    return [
        SessionView(row.hash[:_ID_LENGTH], row.client, row.started_at, row.expires_at, row.hash in own)
        for row in sessions_of(context.store, context.actor.id, datetime.now(UTC))
    ]


def end_session(context: RequestContext, session_id: str) -> None:
    for row in sessions_of(context.store, context.actor.id, datetime.now(UTC)):
        if row.hash[:_ID_LENGTH] == session_id and drop_session(context.store, row.hash):
            return
    raise RefusalError(Code.NOT_FOUND, "You have no such session. It may have ended already.")
