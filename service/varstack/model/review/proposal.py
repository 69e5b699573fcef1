"""A proposal: who asked for a change, and what others have said of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from varstack.model.access.grants import Actor, Permission

# How many approvals each environment asks for.
Needs = Mapping[str, int]


class ProposalState(StrEnum):
    OPEN = auto()
    APPLIED = auto()
    REJECTED = auto()
    WITHDRAWN = auto()
    STALE = auto()
    EXPIRED = auto()


@dataclass(frozen=True, slots=True)
class Decision:
    """An approval, or what closed a proposal."""

    actor: Actor
    at: datetime
    message: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """A proposal without its change, which is encrypted. Its `number` is the revision that opened it.

    It was drafted on `based_on`. `revision` last changed it, and so made its change if it is applied.
    `owners` are the environments that it writes to. `accepted_errors` are those that its author forced.
    """

    number: int
    revision: int
    based_on: int
    state: ProposalState = ProposalState.OPEN
    author: Actor
    at: datetime
    expires_at: datetime
    message: str | None
    forced: bool
    managed_by: str | None
    owners: tuple[str, ...]
    needs: Needs
    accepted_errors: frozenset[str]
    approvals: tuple[Decision, ...] = ()
    closing: Decision | None = None

    @property
    def id(self) -> str:
        return str(self.number)

    @property
    def environments(self) -> list[str]:
        return sorted({*self.owners, *self.needs})

    def state_at(self, now: datetime) -> ProposalState:
        is_overdue = self.state is ProposalState.OPEN and self.expires_at <= now
        return ProposalState.EXPIRED if is_overdue else self.state

    def is_visible_to(self, actor: Actor) -> bool:
        return any(actor.may(Permission.READ, name) for name in self.environments)

    def is_approved_by(self, actor: Actor) -> bool:
        return any(actor.is_same_person(approval.actor) for approval in self.approvals)


def still_needed(needs: Needs, approvers: Sequence[Actor]) -> Needs:
    """The approvals that it lacks. One counts in each environment where its giver may approve."""
    return {
        name: missing
        for name, wanted in needs.items()
        if (missing := wanted - sum(approver.may(Permission.APPROVE, name) for approver in approvers)) > 0
    }
