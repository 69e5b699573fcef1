"""Proposals: what waits, and one of them to decide on."""

from functools import partial

from flask import Response

from varstack.api.parsing import load
from varstack.api.routes.proposals import DecisionBody, ImpactQuery
from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery
from varstack.console.attempts import WriteAttempt
from varstack.console.confirming import Confirmation
from varstack.console.flashes import Flash
from varstack.console.forms import Form
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import Pages
from varstack.model.access.grants import Permission
from varstack.model.refusals import RefusalError
from varstack.model.review.proposal import ProposalState
from varstack.operations.context import RequestContext
from varstack.operations.jobs.expiry import current_head
from varstack.operations.paging import Paging
from varstack.operations.review import deciding
from varstack.operations.review.again import propose_again, stale_proposals_of_caller
from varstack.operations.review.reading import ProposalFilters, get_proposal, list_proposals

pages = Pages()
_VIEWS = {
    "waiting": ProposalFilters(waiting=True),
    "open": ProposalFilters(ProposalState.OPEN),
    "stale": ProposalFilters(ProposalState.STALE),
    "all": ProposalFilters(),
}
_DECISIONS = {"approve": deciding.approve, "reject": deciding.reject, "withdraw": deciding.withdraw}


class ProposalsPageQuery(PageQuery):
    show = fields.word(tuple(_VIEWS))


@pages.view("/proposals", ProposalsPageQuery)
def proposal_list(context: RequestContext, paging: Paging, show: str | None = None) -> Response:
    show = show or ("waiting" if context.actor.may(Permission.APPROVE) else "open")
    proposals = list_proposals(context, _VIEWS[show], paging)
    return page("proposals", found=proposals, show=show, stale=stale_proposals_of_caller(context))


@pages.form("/proposals/<id>", ImpactQuery)
def proposal(context: RequestContext, form: Form | None, id: str, impact: str = "summary") -> Response:
    tried = WriteAttempt()
    if form and (decide := _DECISIONS.get(form["intent"])):
        try:
            decided = decide(
                context, id, load(DecisionBody(), {"message": form["message"].strip() or None})["message"]
            )
        except RefusalError as refusal:
            tried, context = WriteAttempt(refusal=refusal), context.at_head(current_head(context.service))
        else:
            notice = Flash.APPROVED if decided.state is ProposalState.OPEN else Flash[decided.state.name]
            return see_other(url("proposal", id=id, **notice.parameters(decided.revision or id)))
    return page(
        "proposal",
        tried.status,
        found=get_proposal(context, id, impact == "summary"),
        attempt=tried,
        form=form or Form(),
    )


@pages.form("/proposals/<id>/again")
def propose_anew(context: RequestContext, form: Form | None, id: str) -> Response:
    context.actor.require(Permission.WRITE)
    earlier = get_proposal(context, id, grouped=True)
    confirmation = Confirmation("proposal_again", partial(propose_again, context, id), "home", {})
    return confirmation.answer(form, earlier=earlier)
