"""Proposing a change again, after its proposal went stale or was closed."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import takewhile

from varstack.model.access.grants import Permission
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.model.review.proposal import ProposalState
from varstack.operations.changes.bulk import Changed, apply_changes
from varstack.operations.context import RequestContext
from varstack.operations.review.reading import listed_summary, require_proposal
from varstack.operations.views.proposals import ProposalSummary
from varstack.operations.views.writes import Written
from varstack.store.state.proposals import proposals_before, proposed_changes


def propose_again(context: RequestContext, proposal_id: str, options: WriteOptions) -> Written[Changed]:
    """Make a proposal's change over the present, as a new write of its author."""
    context.actor.require(Permission.WRITE)
    proposal = require_proposal(context, proposal_id)
    if not context.actor.is_same_person(proposal.author):
        raise RefusalError(Code.FORBIDDEN, "Only its author may propose it again.")
    state = listed_summary(context, proposal).state
    if state in (ProposalState.OPEN, ProposalState.APPLIED):
        raise RefusalError(Code.INVALID_REQUEST, f"Proposal {proposal.id} is {state}, so it needs no other.")
    proposed = proposed_changes(context.store, proposal.number)
    if proposed.changes.sync:
        detail = "It was a repository's sync. Run `varstack sync --propose` again."
        raise RefusalError(Code.INVALID_REQUEST, detail)
    if proposed.purged:
        raise RefusalError(Code.PURGED, "A value that it held was purged, so make the change anew.")
    return apply_changes(
        context, proposed.changes, replace(options, message=options.message or proposal.message)
    )


def stale_proposals_of_caller(context: RequestContext) -> list[ProposalSummary]:
    """The caller's proposals that went stale, until they expire or the caller proposes the like again."""
    now = datetime.now(UTC)
    latest: dict[object, ProposalSummary] = {}
    for proposal in takewhile(lambda item: item.expires_at > now, proposals_before(context.snapshot)):
        likeness = (proposal.message, proposal.owners)
        if context.actor.is_same_person(proposal.author) and likeness not in latest:
            latest[likeness] = listed_summary(context, proposal)
    return [summary for summary in latest.values() if summary.state is ProposalState.STALE]
