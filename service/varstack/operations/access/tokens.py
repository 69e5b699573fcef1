"""Making, listing and revoking tokens."""

import secrets
from datetime import UTC, datetime

from varstack.model.access.grants import Actor, Grant, Permission, Role
from varstack.model.audit.events import Action, Event
from varstack.model.changes.change_set import ChangeSet, TokenWrite
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import TOKEN_PREFIX, new_secret
from varstack.operations.access.token_warnings import warnings_of_new, warnings_of_revoked
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext, Service, operator_context
from varstack.operations.paging import Number, Paging
from varstack.operations.views.base import Page
from varstack.operations.views.tokens import TokenView, identity_view, token_view
from varstack.operations.views.writes import Nothing, Written
from varstack.store.access import tokens
from varstack.store.access.sessions import session_with_id
from varstack.store.state.snapshot import Snapshot
from varstack.store.store import Store

FIRST_ADMIN = Actor("first-admin", "admin", (Grant(Role.ADMIN),))


def list_tokens(context: RequestContext, paging: Paging) -> Page[TokenView]:
    """The tokens that are not revoked, oldest first."""
    context.actor.require(Permission.ADMINISTER)
    holders = tokens.tokens_after(context.snapshot, paging.after(Number, 0), paging.needed)
    return paging.page(holders, lambda token: token[1].revision, lambda token: token_view(*token))


def get_token(context: RequestContext, token_id: str) -> TokenView:
    context.actor.require(Permission.ADMINISTER)
    if holder := tokens.token_with_id(context.snapshot, token_id):
        return token_view(*holder)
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

    def view(write: PendingWrite) -> TokenView:
        write.warnings += warnings_of_new(write.snapshot, holder)
        return token_view(holder, write.draft.stamp, None if options.dry_run else secret)

    return apply(context, _issuing(context.store, holder, secret), options, WriteTarget(lambda _: None, view))


def revoke_token(context: RequestContext, token_id: str, options: WriteOptions) -> Written[Nothing]:
    """Revoke a token, or an OIDC login, by its id."""
    context.actor.require(Permission.ADMINISTER)

    def build(snapshot: Snapshot) -> ChangeSet:
        token = tokens.token_with_id(snapshot, token_id)
        holder = token[0] if token else session_with_id(context.store, token_id)
        if holder is None:
            raise _no_such_token()
        event = Event(Action.TOKEN_REVOKE, subject=holder.name, before=identity_view(holder))
        return ChangeSet(tokens=(TokenWrite(holder, None, event),))

    def revision(snapshot: Snapshot) -> int:
        token = tokens.token_with_id(snapshot, token_id)
        return token[1].revision if token else snapshot.revision

    def view(write: PendingWrite) -> Nothing:
        write.warnings += warnings_of_revoked(write.snapshot, write.changes.tokens[0].holder)
        return Nothing()

    return apply(context, build, options, WriteTarget(revision, view))


def ensure_first_admin(service: Service, given: str | None) -> str | None:
    """Let the operator in. Gives a token if it had to make one, which is then never to be had again.

    A `given` token that is new replaces the previous first admin. One that was revoked stays revoked.
    """
    secret = given or new_secret(TOKEN_PREFIX)

    def build(snapshot: Snapshot) -> ChangeSet:
        if tokens.ever_issued(snapshot, service.store.signer.token(given) if given else None):
            return ChangeSet()
        previous = tokens.token_with_id(snapshot, FIRST_ADMIN.id)
        return _issuing(service.store, FIRST_ADMIN, secret, previous[0] if previous else None)

    written = apply(
        operator_context(service), build, WriteOptions(), WriteTarget(lambda _: None, lambda _: Nothing())
    )
    return secret if written.outcome.changed and not given else None


def _issuing(store: Store, holder: Actor, secret: str, replaced: Actor | None = None) -> ChangeSet:
    before = identity_view(replaced) if replaced else None
    event = Event(Action.TOKEN_CREATE, subject=holder.name, before=before, after=identity_view(holder))
    return ChangeSet(tokens=(TokenWrite(holder, store.signer.token(secret), event),))


def _no_such_token() -> RefusalError:
    return RefusalError(Code.NOT_FOUND, "There is no token with that id. It may be revoked already.")
