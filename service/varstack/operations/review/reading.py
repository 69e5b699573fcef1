"""Listing and showing proposals. Nothing is told of an environment that the asker may not read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic
from varstack.model.access.grants import Actor, Permission
from varstack.model.audit.events import Event
from varstack.model.dependencies import inherited_settings, is_inherited
from varstack.model.environments.inheritance import lineage
from varstack.model.refusals import Code, RefusalError
from varstack.model.review.proposal import Needs, Proposal, ProposalState, still_needed
from varstack.operations.access.rights import rights_now
from varstack.operations.changes.check import violation_views
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.changes.previews import proposed_change, with_remaining_errors
from varstack.operations.changes.review import visible_needs
from varstack.operations.changes.review_scope import exposed_by
from varstack.operations.changes.rule_check import loss_warnings
from varstack.operations.context import RequestContext
from varstack.operations.paging import Number, Paging
from varstack.operations.review.assessing import Assessment, assess, stale_reason
from varstack.operations.views.audit import ProposedChange
from varstack.operations.views.base import Page
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.proposals import ProposalSummary, ProposalView, decision_view
from varstack.operations.views.writes import EffectView, effect_views
from varstack.store.state.proposals import find_proposal, proposals_before
from varstack.store.state.tables import FOREVER

_LONGEST_ID = 18


@dataclass(frozen=True, slots=True)
class ProposalFilters:
    """Filters for proposals. `waiting` keeps those for which the asker's approval would count."""

    state: ProposalState | None = None
    environment: str | None = None
    waiting: bool = False


def list_proposals(
    context: RequestContext, filters: ProposalFilters, paging: Paging
) -> Page[ProposalSummary]:
    """List proposals, newest first."""
    context.actor.require(Permission.READ, filters.environment)

    def summaries() -> Iterator[ProposalSummary]:
        only_open = filters.waiting or filters.state is ProposalState.OPEN
        for proposal in proposals_before(context.snapshot, paging.after(Number, FOREVER), only_open):
            if proposal.is_visible_to(context.actor) and filters.environment in (
                None,
                *proposal.environments,
            ):
                summary = listed_summary(context, proposal)
                if filters.state in (None, summary.state) and (summary.may_approve or not filters.waiting):
                    yield summary

    return paging.page(summaries(), lambda summary: int(summary.id), lambda summary: summary)


def listed_summary(context: RequestContext, proposal: Proposal) -> ProposalSummary:
    is_open = proposal.state_at(datetime.now(UTC)) is ProposalState.OPEN
    return _summary(context, proposal, stale_reason(context, proposal) if is_open else None)


def get_proposal(context: RequestContext, proposal_id: str, grouped: bool = False) -> ProposalView:
    """One proposal. With `grouped`, equal effects are told once."""
    context.actor.require(Permission.READ)
    proposal = require_proposal(context, proposal_id)
    assessment, actor = assess(context, proposal), context.actor
    write, check = assessment.write, assessment.check
    summary = _summary(context, replace(proposal, needs=assessment.needs), assessment.stale)
    changes = list(_changes(write, actor, assessment.needs)) if write else []
    partial = summary.partial or any(
        not actor.may(Permission.READ, effect.environment) for effect in check.effects
    )
    warnings = [*_warnings(write, actor, changes)] if write else []
    warnings += [check.gap] if check.gap else []
    impact, is_whole = shown_impact(context, assessment, grouped)
    summary = msgspec.structs.replace(
        summary,
        partial=partial,
        may_approve=summary.may_approve and is_whole,
        stale_reason=_reason_when_closed(context, proposal) or summary.stale_reason,
    )
    return ProposalView(
        **msgspec.structs.asdict(summary),
        too_large=not is_whole,
        changes=changes,
        impact=with_remaining_errors(write, impact) if write else impact,
        diagnostics=[
            *diagnostic_views([*warnings, *loss_warnings(check.losses, actor)]),
            *violation_views(check.violations, actor),
        ],
        purged=[
            str(name) for name in assessment.proposed.purged if actor.may(Permission.READ, name.environment)
        ],
    )


def _reason_when_closed(context: RequestContext, proposal: Proposal) -> str | None:
    """Why it was stale just before it was closed, in words that the asker may read."""
    if proposal.state in (ProposalState.OPEN, ProposalState.APPLIED):
        return None
    then = context.at_head(context.head._replace(revision=proposal.revision - 1))
    earlier = find_proposal(then.snapshot, proposal.number)
    return assess(then, earlier).stale if earlier else None


def stored_proposal(context: RequestContext, proposal_id: str) -> Proposal | None:
    is_number = proposal_id.isascii() and proposal_id.isdigit() and len(proposal_id) <= _LONGEST_ID
    return find_proposal(context.snapshot, int(proposal_id)) if is_number else None


def require_proposal(context: RequestContext, proposal_id: str) -> Proposal:
    proposal = stored_proposal(context, proposal_id)
    if proposal and proposal.is_visible_to(context.actor):
        return proposal
    raise RefusalError(Code.NOT_FOUND, f'There is no proposal "{proposal_id}" within this token\'s grants.')


def shown_impact(
    context: RequestContext, assessment: Assessment, grouped: bool
) -> tuple[list[EffectView], bool]:
    """Give a proposal's effects, and whether those on the environments that review it are shown whole.

    If they are too large for one answer, equal effects are told once, and the reviewed ones come first.
    """
    needs, reviewed = assessment.needs, assessment.reviewed
    effects = [
        *reviewed.effects,
        *(effect for effect in assessment.check.effects if effect.environment not in needs),
    ]
    by_place = sorted(effects, key=lambda effect: (effect.environment, effect.version.module))
    views = effect_views(by_place, context.actor, context.limits, summary=grouped)
    if any(map(_is_cut, views)):
        views = effect_views(effects, context.actor, context.limits, summary=True)
    return views, not (reviewed.gap or any(_is_cut(view) for view in views if view.environment in needs))


def _is_cut(effect: EffectView) -> bool:
    return any(side and side.too_large for change in effect.changes for side in (change.before, change.after))


def missing_approvals(context: RequestContext, proposal: Proposal) -> Needs:
    approvers = [rights_now(context.snapshot, decision.actor, decision.at) for decision in proposal.approvals]
    return still_needed(proposal.needs, approvers)


def _summary(context: RequestContext, proposal: Proposal, stale: str | None) -> ProposalSummary:
    actor, stored = context.actor, proposal.state_at(datetime.now(UTC))
    state = ProposalState.STALE if stale else stored
    missing = missing_approvals(context, proposal) if state is ProposalState.OPEN else {}
    environments = [name for name in proposal.environments if actor.may(Permission.READ, name)]
    is_author, closing = actor.is_same_person(proposal.author), proposal.closing
    if stored is ProposalState.STALE and closing:
        # The reason was worded for the one who found it stale.
        sees_all = actor.may_everywhere(Permission.READ) or actor.is_same_person(closing.actor)
        stale = (
            closing.message if sees_all else "Something that it depends on changed before it was approved."
        )
        closing = replace(closing, message=None)
    return ProposalSummary(
        id=proposal.id,
        state=state,
        author=proposal.author.name,
        message=proposal.message,
        forced=proposal.forced,
        at=proposal.at,
        expires_at=proposal.expires_at,
        environments=environments,
        needs=visible_needs(missing, actor),
        approvals=[decision_view(decision) for decision in proposal.approvals],
        closed=decision_view(closing) if closing else None,
        revision=proposal.revision if state is ProposalState.APPLIED else None,
        stale_reason=stale,
        partial=len(environments) < len(proposal.environments),
        may_approve=state is ProposalState.OPEN
        and not is_author
        and not (missing and proposal.is_approved_by(actor))
        and any(actor.may(Permission.APPROVE, name) for name in missing or proposal.needs),
        may_reject=stored is ProposalState.OPEN
        and not is_author
        and any(actor.may(Permission.APPROVE, name) for name in proposal.needs),
        may_withdraw=stored is ProposalState.OPEN and (is_author or actor.may(Permission.ADMINISTER)),
    )


def _warnings(write: PendingWrite, actor: Actor, shown: list[ProposedChange]) -> Iterator[Diagnostic]:
    """Those about a set that is shown. Any other may name an environment that the asker may not read."""
    places = {(change.environment, change.set) for change in shown}
    for warning in write.warnings:
        if source := warning.source:
            is_shown = (source.environment, source.name) in places
        else:
            is_shown = len(shown) == len(write.events) and warning.code != DiagnosticCode.COPY_REMAINS
        if is_shown or actor.may_everywhere(Permission.READ):
            yield warning


def _changes(write: PendingWrite, actor: Actor, needs: Needs) -> Iterator[ProposedChange]:
    """Of an environment that the asker may not read, it shows what bears on one that the asker may."""
    owners = {event.environment for event in write.events if event.environment}
    heirs = write.snapshot.with_descendants([name for name in owners if not actor.may(Permission.READ, name)])
    ancestors = {
        ancestor
        for heir in heirs
        if actor.may(Permission.READ, heir.name)
        for ancestor in lineage(write.snapshot, heir.name)
    }
    for event in write.events:
        if event.environment is None or actor.may(Permission.READ, event.environment):
            yield proposed_change(write, event, actor)
        elif (event.environment in ancestors and is_inherited(event)) or any(
            actor.may(Permission.READ, name) for name in exposed_by(write, event) & set(needs)
        ):
            yield proposed_change(write, _inherited_part(event), actor)


def _inherited_part(event: Event) -> Event:
    if event.set:
        return event if event.inheritable else replace(event, changes=())
    before, after = (inherited_settings(side) if side else None for side in (event.before, event.after))
    return replace(event, before=before, after=after)
