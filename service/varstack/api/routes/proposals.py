"""Routes for proposals. One is opened by any write with `propose=true`."""

from typing import Any

from varstack.api.routing import Routes
from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery, WriteQuery
from varstack.api.schemas.fields import Strict
from varstack.model.changes.options import WriteOptions
from varstack.model.review.proposal import ProposalState
from varstack.operations.changes.bulk import Changed
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.review import again, deciding, reading
from varstack.operations.review.reading import ProposalFilters
from varstack.operations.views.base import Page
from varstack.operations.views.proposals import ProposalSummary, ProposalView
from varstack.operations.views.writes import Written

routes = Routes("proposals", "Changes that wait for a second person.")

ONE = "/proposals/<id>"


class ProposalsQuery(PageQuery):
    state = fields.choice(ProposalState)
    environment = fields.name("Those that write to it, or need its review.")
    waiting = fields.flag("Those for which this token's approval would count.")


class ImpactQuery(Strict):
    impact = fields.word(("whole", "summary"), "`summary` groups equal effects and counts them.")


class DecisionQuery(Strict):
    message = fields.text("Why, if the body doesn't say.", load_default=None)


class DecisionBody(Strict):
    may_be_absent = True

    message = fields.text("Why, for the author and the audit trail.", allow_none=True)


_DECISION: dict[str, Any] = {
    "query": DecisionQuery,
    "body": DecisionBody,
    "example": {"message": "As agreed"},
}


@routes.add("GET", "/proposals", Page[ProposalSummary], query=ProposalsQuery)
def list_proposals(context: RequestContext, paging: Paging, **filters: Any) -> Page[ProposalSummary]:
    """List proposals, newest first"""
    return reading.list_proposals(context, ProposalFilters(**filters), paging)


@routes.add("GET", ONE, ProposalView, query=ImpactQuery)
def get_proposal(context: RequestContext, id: str, impact: str = "whole") -> ProposalView:
    """Read a proposal, with its effect on final values"""
    return reading.get_proposal(context, id, impact == "summary")


@routes.add("POST", f"{ONE}/approve", ProposalView, **_DECISION)
def approve_proposal(
    context: RequestContext, body: dict[str, Any], id: str, message: str | None
) -> ProposalView:
    """Approve a proposal

    The last approval that it needs applies it. A stale one is closed, and the answer is 409.
    """
    return deciding.approve(context, id, body.get("message") or message)


@routes.add("POST", f"{ONE}/reject", ProposalView, **_DECISION)
def reject_proposal(
    context: RequestContext, body: dict[str, Any], id: str, message: str | None
) -> ProposalView:
    """Reject a proposal"""
    return deciding.reject(context, id, body.get("message") or message)


@routes.add("POST", f"{ONE}/withdraw", ProposalView, **_DECISION)
def withdraw_proposal(
    context: RequestContext, body: dict[str, Any], id: str, message: str | None
) -> ProposalView:
    """Withdraw a proposal, as its author or an admin"""
    return deciding.withdraw(context, id, body.get("message") or message)


@routes.add("POST", f"{ONE}/again", Written[Changed], query=WriteQuery)
def propose_again(context: RequestContext, id: str, options: WriteOptions) -> Written[Changed]:
    """Make the change of your own stale or closed proposal again

    It is a new write over the present values, so it takes `dry_run` and `propose` like any other.
    """
    return again.propose_again(context, id, options)
