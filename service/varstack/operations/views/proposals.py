"""Proposals, as far as the asker's grants reach."""

from datetime import datetime

from varstack.model.review.proposal import Decision, ProposalState
from varstack.operations.views.audit import ProposedChange
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView
from varstack.operations.views.writes import EffectView


class DecisionView(View, frozen=True):
    actor: str
    at: datetime
    message: str | None


class ProposalSummary(View, frozen=True, kw_only=True):
    """`needs` has the approvals that it still waits for. `revision` is the one that applied it.

    `partial` says that some of it lies outside the token's grants, and is left out. `may_approve` says that
    this token's approval would count. `may_reject` holds for a stale one too, until someone closes it.
    """

    id: str
    state: ProposalState
    author: str
    message: str | None
    forced: bool
    at: datetime
    expires_at: datetime
    environments: list[str]
    needs: dict[str, int]
    approvals: list[DecisionView]
    closed: DecisionView | None
    revision: int | None
    stale_reason: str | None
    partial: bool
    may_approve: bool
    may_reject: bool
    may_withdraw: bool


class ProposalView(ProposalSummary, frozen=True, kw_only=True):
    """While it is open, `impact` is what it would do now. `purged` names the entries that it has lost.

    With `too_large`, its effect can't be shown whole, so it can't be approved.
    """

    changes: list[ProposedChange]
    impact: list[EffectView]
    diagnostics: list[DiagnosticView]
    purged: list[str]
    too_large: bool


def decision_view(decision: Decision) -> DecisionView:
    return DecisionView(decision.actor.name, decision.at, decision.message)
