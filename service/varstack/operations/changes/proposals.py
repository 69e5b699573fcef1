"""What a write does to a proposal, in the write's transaction: it opens one, or records a decision."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

from varstack.model.audit.events import Action, Author, Event, Oversight
from varstack.model.changes.change_set import ProposalWrite
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.review.freezing import frozen
from varstack.model.review.proposal import Proposal, ProposalState
from varstack.operations.changes.check import CheckResult
from varstack.operations.changes.pending import PendingWrite
from varstack.store.jobs import Job, add_job
from varstack.store.state.proposals import (
    find_proposal,
    proposals_before,
    save_proposal,
    save_proposed_changes,
)
from varstack.store.state.transaction import Transaction

PROPOSAL_EXPIRY = "proposal_expiry"
MOST_OPEN_BY_ONE = 200


def error_keys(check: CheckResult, owners: Collection[str]) -> frozenset[str]:
    """What would refuse the write, and any other error that it brings to the environments that it writes to.

    A key says where and what an error is. It quotes no value, nor a part of one.
    """
    places = [
        (effect.environment, effect.version.module, error.code, error.variable, error.range)
        for effect in check.effects
        for error in (effect.diagnostics if effect.environment in owners else effect.blocking)
        if error.is_error
    ]
    keys = [" ".join(map(str, key)) for key in places]
    keys += [
        f"{error.environment} {error.code} {error.variable}" for error in check.errors if not error.module
    ]
    keys += [
        f"{environment} {module} {error.code} {error.rule}"
        for environment, module, error in check.violations.visible()
        if error.is_error
    ]
    return frozenset([*keys, check.gap.code] if check.gap and check.gap.is_error else keys)


def open_proposal(transaction: Transaction, write: PendingWrite, check: CheckResult) -> Proposal:
    actor, options, stamp, base = write.context.actor, write.options, transaction.stamp, write.snapshot
    others = proposals_before(base, only_open=True)
    if sum(actor.is_same_person(other.author) for other in others) >= MOST_OPEN_BY_ONE:
        detail = (
            f"One author may have {MOST_OPEN_BY_ONE} open proposals. Withdraw some, or have them decided."
        )
        raise RefusalError(Code.LIMIT_EXCEEDED, detail)
    changes = frozen(write.changes, write.draft, base.revision)
    owners = tuple(sorted({event.environment for event in write.events if event.environment}))
    proposal = Proposal(
        number=stamp.revision,
        revision=stamp.revision,
        based_on=base.revision,
        author=actor,
        at=stamp.at,
        expires_at=stamp.at + timedelta(seconds=base.store.settings.proposal_lifetime_seconds),
        message=options.message,
        forced=options.is_forced,
        managed_by=options.managed_by,
        owners=owners,
        needs=write.needs,
        accepted_errors=error_keys(check, owners),
    )
    save_proposal(transaction, proposal)
    save_proposed_changes(transaction, changes)
    job = Job(
        f"proposal/{proposal.id}", PROPOSAL_EXPIRY, PROPOSAL_EXPIRY, proposal.expires_at, {"id": proposal.id}
    )
    add_job(transaction.connection, job)
    event = proposal_event(Action.PROPOSAL_OPEN, proposal)
    transaction.commit([event], options.message, options.is_forced, Oversight(proposal.id))
    return proposal


def save_decision(
    transaction: Transaction, write: PendingWrite, check: CheckResult, decided: ProposalWrite
) -> Proposal:
    """Save a decision. Refuses if another came first, or the change brings an error not proposed."""
    stored = find_proposal(write.snapshot, decided.proposal.number)
    if (
        not stored
        or stored.revision != decided.proposal.revision
        or error_keys(check, stored.owners) - stored.accepted_errors
    ):
        raise RefusalError(Code.ETAG_MISMATCH, "The proposal has changed meanwhile.", reason=Reason.COLLISION)
    proposal = replace(decided.proposal, revision=transaction.stamp.revision)
    save_proposal(transaction, proposal)
    actor = decided.decision.actor
    author = Author(actor.id, actor.name, actor.claims, write.context.request_id)
    event = proposal_event(decided.action, proposal)
    transaction.audit(event, author, decided.decision.message, False, Oversight(proposal.id))
    return proposal


def oversight_of(write: PendingWrite) -> Oversight:
    decided = write.changes.proposal
    if decided and decided.proposal.state is ProposalState.APPLIED:
        return Oversight(
            decided.proposal.id, tuple(decision.actor.name for decision in decided.proposal.approvals)
        )
    return Oversight(emergency=write.options.emergency)


def proposal_event(action: Action, proposal: Proposal) -> Event:
    after = {"state": proposal.state, "author": proposal.author.name, "environments": proposal.environments}
    return Event(action, subject=proposal.id, after=after)
