"""Restoring a backup, as an audited revision with a number that was never given out."""

import dataclasses
from datetime import UTC, datetime, timedelta
from pathlib import Path

from varstack.model.access.grants import Actor
from varstack.model.audit.events import Action, Event
from varstack.model.review.proposal import Decision, Proposal, ProposalState
from varstack.operations.changes.proposals import proposal_event
from varstack.operations.context import RequestContext, Service, operator_context
from varstack.operations.review.deciding import CLOSING_ACTIONS
from varstack.operations.views.tokens import identity_view
from varstack.settings import Settings, SetupError
from varstack.store.access import tokens
from varstack.store.backup.file_format import Header, read_header
from varstack.store.backup.restoring import RestoreTarget, restoring_into, unreached_revision
from varstack.store.backup.staging import staged
from varstack.store.opening import explaining_failures
from varstack.store.state.proposals import proposals_before, save_proposal
from varstack.store.state.transaction import locked

CLOCK_TOLERANCE = timedelta(minutes=5)
_ALL = 2**31 - 1


@dataclasses.dataclass(frozen=True, slots=True)
class Restoration:
    """What a restore did.

    `revoked` has the backup's tokens that it ended, and `valid` counts the others. `closed` has the backup's
    open proposals that it closed, and `still_open` counts the others.
    """

    backup: Header
    revision: int
    revoked: list[Actor]
    valid: int
    closed: list[Proposal]
    still_open: int


def restore_backup(
    settings: Settings, path: Path, *, replace: bool = False, revoke_tokens: bool = False
) -> Restoration:
    """Restore a backup, all or nothing. Raises SetupError.

    A token or a proposal that the replaced database knows to have ended stays so.
    `revoke_tokens` ends all tokens.
    """
    try:
        backup = read_header(path)
        _check_clock(backup)
        with (
            explaining_failures(),
            staged(path, backup, settings) as copy,
            restoring_into(settings) as target,
        ):
            if target.has_data and not replace:
                raise SetupError(
                    f"The database is not empty: it is at revision {target.revision}, and the backup at "
                    f"{backup.revision}. Use an empty one, or give --replace to discard what it holds."
                )
            context = operator_context(Service(copy))
            held = [token for token, _ in tokens.tokens_after(context.snapshot, 0, _ALL)]
            revoked = held if revoke_tokens else _revoked_since(context, target)
            proposals = list(proposals_before(context.snapshot, only_open=True))
            closed = _closed_since(context, target, proposals)
            revision = _record_restore(context, backup, target, revoked, closed)
            target.replace_with(copy)
    except OSError as failure:
        raise SetupError(f"{failure.filename or path} cannot be used: {failure.strerror}.") from None
    return Restoration(
        backup, revision, revoked, len(held) - len(revoked), closed, len(proposals) - len(closed)
    )


def _check_clock(backup: Header) -> None:
    if datetime.now(UTC) + CLOCK_TOLERANCE < backup.taken_at:
        raise SetupError(
            f"This machine's clock is before the backup's time, {backup.taken_at:%Y-%m-%dT%H:%M:%SZ}. "
            "Set it right first: the clock is what keeps lost revision numbers from being given out again."
        )


def _revoked_since(context: RequestContext, target: RestoreTarget) -> list[Actor]:
    holders = (tokens.token_with_hash(context.snapshot, hashed) for hashed in sorted(target.revoked_hashes()))
    return [token for token in holders if token]


def _closed_since(
    context: RequestContext, target: RestoreTarget, proposals: list[Proposal]
) -> list[Proposal]:
    """Gives those of the proposals that the replaced database has closed, each in its closed state."""
    states, closed = target.closed_proposals(), []
    for proposal in proposals:
        if state := states.get((proposal.number, proposal.at)):
            message = f"It was {state} in the database that the restore replaced."
            if state is ProposalState.APPLIED:
                state, message = ProposalState.STALE, f"{message} Its change was discarded: propose it again."
            decision = Decision(context.actor, datetime.now(UTC), message)
            closed.append(dataclasses.replace(proposal, state=state, closing=decision))
    return closed


def _record_restore(
    context: RequestContext,
    backup: Header,
    target: RestoreTarget,
    revoked: list[Actor],
    closed: list[Proposal],
) -> int:
    unreached = unreached_revision(context.store, max(datetime.now(UTC), backup.taken_at))
    last_given = max(unreached, target.revision or 0, context.head.revision)
    restore = Event(
        Action.DATABASE_RESTORE,
        before=None if target.revision is None else {"revision": target.revision},
        after={"revision": context.head.revision, "taken_at": backup.taken_at},
    )
    revocations = [
        Event(Action.TOKEN_REVOKE, subject=actor.name, before=identity_view(actor)) for actor in revoked
    ]
    with locked(context.store, context.author, skip=last_given - context.head.revision) as transaction:
        # As after a purge, processes that are still running must forget the sets that they hold.
        transaction.purges = True
        for token in revoked:
            tokens.end_token(transaction, token.id)
        for proposal in closed:
            save_proposal(transaction, dataclasses.replace(proposal, revision=transaction.stamp.revision))
        closings = [proposal_event(CLOSING_ACTIONS[proposal.state], proposal) for proposal in closed]
        transaction.commit([restore, *revocations, *closings])
    return transaction.stamp.revision
