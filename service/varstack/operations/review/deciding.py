"""Approving, rejecting, withdrawing and expiring a proposal. Each is a write through `apply`."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from varstack.model.access.grants import Permission, forbidden
from varstack.model.audit.events import Action
from varstack.model.changes.change_set import ChangeSet, ProposalWrite
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.review.proposal import Decision, Proposal, ProposalState
from varstack.operations.changes.apply import Builder, WriteTarget, apply
from varstack.operations.context import RequestContext, Service, operator_context
from varstack.operations.jobs.expiry import ACTOR, current_head
from varstack.operations.review.assessing import assess, author_now, may_be_stale
from varstack.operations.review.reading import (
    get_proposal,
    missing_approvals,
    require_proposal,
    shown_impact,
    stored_proposal,
)
from varstack.operations.views.proposals import ProposalView
from varstack.operations.views.writes import Nothing
from varstack.store.jobs import Job
from varstack.store.state.snapshot import Snapshot

_TRIES = 10
_NOTHING = WriteTarget(lambda _: None, lambda _: Nothing())
CLOSING_ACTIONS = {
    ProposalState.REJECTED: Action.PROPOSAL_REJECT,
    ProposalState.WITHDRAWN: Action.PROPOSAL_WITHDRAW,
    ProposalState.STALE: Action.PROPOSAL_STALE,
    ProposalState.EXPIRED: Action.PROPOSAL_EXPIRE,
}


class _OvertakenError(Exception):
    """Another write came between a look at the proposal and the lock."""


def approve(context: RequestContext, proposal_id: str, message: str | None) -> ProposalView:
    """Approve a proposal. The last approval needed applies it. A person's second one doesn't count."""
    return _decide(context, proposal_id, lambda now: _approve(now, proposal_id, message))


def reject(context: RequestContext, proposal_id: str, message: str | None) -> ProposalView:
    def step(now: RequestContext) -> None:
        proposal = _for_approver(now, proposal_id)
        _require_approver(now, replace(proposal, needs={**proposal.needs, **assess(now, proposal).needs}))
        _close(now, proposal, ProposalState.REJECTED, message)

    return _decide(context, proposal_id, step)


def withdraw(context: RequestContext, proposal_id: str, message: str | None) -> ProposalView:
    """Withdraw a proposal, as its author or an admin."""
    context.actor.require(Permission.WRITE)

    def step(now: RequestContext) -> None:
        proposal = require_proposal(now, proposal_id)
        if not (now.actor.is_same_person(proposal.author) or now.actor.may(Permission.ADMINISTER)):
            raise RefusalError(Code.FORBIDDEN, "Only its author or an admin may withdraw a proposal.")
        _close(now, _still_open(proposal), ProposalState.WITHDRAWN, message)

    return _decide(context, proposal_id, step)


def expire_proposal(service: Service, job: Job) -> datetime | None:
    """Record that a proposal has expired, and tell the webhooks. It counts as expired from its time on."""
    context = operator_context(service, ACTOR)
    proposal = stored_proposal(context, job.payload["id"])
    try:
        if proposal and proposal.state is ProposalState.OPEN:
            _close(context, proposal, ProposalState.EXPIRED, None)
    except _OvertakenError:
        return datetime.now(UTC)
    return None


def _decide(
    context: RequestContext, proposal_id: str, step: Callable[[RequestContext], None]
) -> ProposalView:
    for _ in range(_TRIES):
        try:
            step(context)
        except _OvertakenError:
            context = context.at_head(current_head(context.service))
        else:
            return get_proposal(context.at_head(current_head(context.service)), proposal_id)
    raise RefusalError(
        Code.UNAVAILABLE, "Other writes kept getting in first. Nothing was changed: try again."
    )


def _approve(context: RequestContext, proposal_id: str, message: str | None) -> None:
    proposal = _for_approver(context, proposal_id)
    assessment = assess(context, proposal)
    proposal = proposal if assessment.stale else replace(proposal, needs=assessment.needs)
    _require_approver(context, proposal)
    if assessment.stale:
        _close(context, proposal, ProposalState.STALE, assessment.stale)
        raise RefusalError(Code.PROPOSAL_STALE, f"{assessment.stale} Its author can propose it again.")
    _, is_shown_whole = shown_impact(context, assessment, grouped=True)
    if not is_shown_whole:
        detail = "Its effect is too large to be shown whole, so it can't be approved. Propose it in parts."
        raise RefusalError(Code.LIMIT_EXCEEDED, detail)
    changes = assessment.proposed.changes
    decision, repeats = (
        Decision(context.actor, datetime.now(UTC), message),
        proposal.is_approved_by(context.actor),
    )
    if not repeats:
        proposal = replace(proposal, approvals=(*proposal.approvals, decision))
    if not missing_approvals(context, proposal):
        applied = replace(proposal, state=ProposalState.APPLIED, closing=decision)
        decided = ProposalWrite(applied, Action.PROPOSAL_APPROVE, decision)
        _apply_change(context, replace(changes, proposal=decided), applied)
    elif not repeats:
        approved = ChangeSet(proposal=ProposalWrite(proposal, Action.PROPOSAL_APPROVE, decision))

        def build(snapshot: Snapshot) -> ChangeSet:
            if may_be_stale(context.at_head(snapshot.head), proposal, changes, context.head.revision):
                raise _OvertakenError
            return approved

        _record(context, build)


def _apply_change(context: RequestContext, changes: ChangeSet, proposal: Proposal) -> None:
    """Apply the change as its author's write, under the rights that the author has now."""
    author = author_now(context, proposal)

    def build(snapshot: Snapshot) -> ChangeSet:
        now = context.at_head(snapshot.head)
        was_overtaken = may_be_stale(now, proposal, changes, context.head.revision)
        if was_overtaken or author_now(now, proposal) != author or missing_approvals(now, proposal):
            raise _OvertakenError
        return changes

    options = WriteOptions(
        proposal.message, force=proposal.forced, based_on=proposal.based_on, managed_by=proposal.managed_by
    )
    try:
        apply(replace(context, actor=author), build, options, _NOTHING)
    except RefusalError as refusal:
        if refusal.code is Code.UNAVAILABLE:
            raise
        raise _OvertakenError from None


def _for_approver(context: RequestContext, proposal_id: str) -> Proposal:
    proposal = stored_proposal(context, proposal_id)
    if proposal and context.actor.is_same_person(proposal.author):
        detail = "Nobody decides on their own proposal. Ask another approver, or withdraw it."
        raise RefusalError(Code.OWN_PROPOSAL, detail)
    context.actor.require(Permission.APPROVE)
    return _still_open(require_proposal(context, proposal_id))


def _require_approver(context: RequestContext, proposal: Proposal) -> None:
    if not any(context.actor.may(Permission.APPROVE, name) for name in proposal.needs):
        raise forbidden(Permission.APPROVE)


def _still_open(proposal: Proposal) -> Proposal:
    state = proposal.state_at(datetime.now(UTC))
    if state is ProposalState.OPEN:
        return proposal
    code = Code.PROPOSAL_STALE if state is ProposalState.STALE else Code.PROPOSAL_CLOSED
    raise RefusalError(
        code, f"Proposal {proposal.id} is no longer open: it is {state}.", members={"state": state}
    )


def _close(context: RequestContext, proposal: Proposal, state: ProposalState, message: str | None) -> None:
    decision = Decision(context.actor, datetime.now(UTC), message)
    closed = ProposalWrite(replace(proposal, state=state, closing=decision), CLOSING_ACTIONS[state], decision)
    _record(context, ChangeSet(proposal=closed))


def _record(context: RequestContext, decided: ChangeSet | Builder) -> None:
    try:
        apply(context, decided, WriteOptions(), _NOTHING)
    except RefusalError as refusal:
        if refusal.reason is Reason.COLLISION:
            raise _OvertakenError from None
        raise
