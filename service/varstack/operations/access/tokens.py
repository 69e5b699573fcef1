"""Making, listing and revoking tokens."""

import secrets
from datetime import UTC, datetime

from varstack.model.access.grants import Actor, Grant, Permission, Role
from varstack.model.audit.events import Action, Event
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import TOKEN_PREFIX, new_secret
from varstack.operations.changes.apply import PendingWrite, WriteOptions, perform
from varstack.operations.context import RequestContext, Service, operator_context
from varstack.operations.paging import Number, Paging
from varstack.operations.views.base import Page
from varstack.operations.views.tokens import TokenView, identity_view, token_view
from varstack.operations.views.writes import Nothing, Written
from varstack.store.access import tokens
from varstack.store.access.sessions import session_with_id

FIRST_ADMIN = Actor("first-admin", "admin", (Grant(Role.ADMIN),))


def list_tokens(context: RequestContext, paging: Paging) -> Page[TokenView]:
    """Those not revoked, oldest first."""
    context.actor.require(Permission.ADMINISTER)
    found = tokens.tokens_after(context.snapshot, paging.after(Number, 0), paging.needed)
    return paging.page(found, lambda token: token[1].revision, lambda token: token_view(*token))


def get_token(context: RequestContext, token_id: str) -> TokenView:
    context.actor.require(Permission.ADMINISTER)
    if found := tokens.token_with_id(context.snapshot, token_id):
        return token_view(*found)
    raise _no_such_token()


def create_token(
    context: RequestContext,
    name: str,
    grants: tuple[Grant, ...],
    expires_at: datetime | None,
    options: WriteOptions,
) -> Written[TokenView]:
    context.actor.require(Permission.ADMINISTER)
    if expires_at and expires_at <= datetime.now(UTC):
        raise RefusalError(Code.INVALID_REQUEST, "expires_at is in the past, so the token would never work.")
    holder = Actor(secrets.token_hex(8), name, grants, expires_at)
    secret = new_secret(TOKEN_PREFIX)

    def plan(write: PendingWrite) -> TokenView:
        write.expect(None)
        _draft_token(write, holder, secret)
        return token_view(holder, write.draft.stamp, None if options.dry_run else secret)

    return perform(context, options, plan)


def revoke_token(context: RequestContext, token_id: str, options: WriteOptions) -> Written[Nothing]:
    """It takes the id of an OIDC login too."""
    context.actor.require(Permission.ADMINISTER)

    def plan(write: PendingWrite) -> Nothing:
        holder, stamp = tokens.token_with_id(write.snapshot, token_id) or (
            session_with_id(context.store, token_id),
            None,
        )
        if holder is None:
            raise _no_such_token()
        write.expect_revision(stamp.revision if stamp else write.snapshot.revision)
        write.events.append(Event(Action.TOKEN_REVOKE, subject=holder.name, before=identity_view(holder)))
        write.other_rows.append(lambda transaction: tokens.end_token(transaction, token_id))
        return Nothing()

    return perform(context, options, plan)


def ensure_first_admin(service: Service, given: str | None) -> str | None:
    """Let the operator in. Gives a token if it had to make one, which is then never to be had again.

    A `given` token that is new replaces the previous first admin. One that was revoked stays revoked.
    """
    secret = given or new_secret(TOKEN_PREFIX)

    def plan(write: PendingWrite) -> Nothing:
        if not tokens.ever_issued(write.snapshot, service.store.signer.token(given) if given else None):
            previous = tokens.token_with_id(write.snapshot, FIRST_ADMIN.id)
            _draft_token(write, FIRST_ADMIN, secret, previous[0] if previous else None)
        return Nothing()

    made = perform(operator_context(service), WriteOptions(), plan).outcome.changed
    return secret if made and not given else None


def _draft_token(write: PendingWrite, holder: Actor, secret: str, replaced: Actor | None = None) -> None:
    hashed = write.context.store.signer.token(secret)
    before = identity_view(replaced) if replaced else None
    write.events.append(
        Event(Action.TOKEN_CREATE, subject=holder.name, before=before, after=identity_view(holder))
    )
    write.other_rows.append(lambda transaction: tokens.save_token(transaction, holder, hashed))


def _no_such_token() -> RefusalError:
    return RefusalError(Code.NOT_FOUND, "There is no token with that id. It may be revoked already.")
