"""Enforcing review: which approvals a write needs, and refusing it without them."""

from varstack.model.access.grants import Actor, Permission
from varstack.model.dependencies import EnvironmentKey, dependent_environments
from varstack.model.drafting.review import review_of
from varstack.model.environments.environment import Review
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.review.proposal import Needs, ProposalState
from varstack.model.review.rule import exempts
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.changes.review_scope import environments_in_scope
from varstack.operations.context import RequestContext

_MOST_NAMED = 5


def enforce_review(write: PendingWrite) -> None:
    """Set a fully drafted write's `needs`, or refuse it."""
    actor, options, decided = write.context.actor, write.options, write.changes.proposal
    if options.emergency:
        actor.require(Permission.ADMINISTER)
    if options.emergency or write.changes.publication or write.changes.outputs_purge:
        return
    if decided:
        approved = decided.proposal.needs if decided.proposal.state is ProposalState.APPLIED else {}
        if any(approved.get(name, 0) < wanted for name, wanted in needs_of(write).items()):
            raise RefusalError(
                Code.ETAG_MISMATCH, "The review that it needs has changed.", reason=Reason.COLLISION
            )
        return
    reviews = _reviews(write)
    if options.propose or not all(exempts(review, actor.name) for review in reviews.values()):
        write.needs = needs_of(write)
    if write.needs and write.changes.records:
        detail = (
            f"This changes the secrets that {', '.join(list(write.needs)[:_MOST_NAMED])} gets, which needs "
            "a review, but a secret store can't be proposed. Make a second store and propose references to "
            "that, or make this change as an emergency, with a message."
        )
        raise RefusalError(Code.REVIEW_REQUIRED, detail, members={"needs": write.needs})
    if write.is_proposal and not options.propose:
        seen = visible_needs(write.needs, actor)
        names = ", ".join(list(seen)[:_MOST_NAMED]) or "an environment outside this token's grants"
        more = f" and {len(seen) - _MOST_NAMED:,} more" if len(seen) > _MOST_NAMED else ""
        raise RefusalError(
            Code.REVIEW_REQUIRED,
            f"This change needs a review, since it touches {names}{more}.",
            members={"needs": seen},
            reason=Reason.NEEDS_PROPOSAL,
        )


def needs_of(write: PendingWrite) -> Needs:
    """The approvals that a write needs. One who is exempt from all, and yet proposes, needs them all."""
    reviews, actor = _reviews(write), write.context.actor.name
    binding = {name: review for name, review in reviews.items() if not exempts(review, actor)}
    return {name: review.approvals for name, review in sorted((binding or reviews).items())}


def is_reviewed(context: RequestContext, environment: str, with_descendants: bool) -> bool:
    """Whether the actor's write there would need a review, to tell before there is one."""
    snapshot, actor = context.snapshot, context.actor.name
    names = (
        dependent_environments(snapshot, {EnvironmentKey(environment)}) if with_descendants else {environment}
    )
    reviews = [member.settings.review for member in snapshot.environments(names).values()]
    return any(review and not exempts(review, actor) for review in reviews)


def visible_needs(needs: Needs, actor: Actor) -> dict[str, int]:
    return {name: count for name, count in needs.items() if actor.may(Permission.READ, name)}


def _reviews(write: PendingWrite) -> dict[str, Review]:
    """The reviews in scope, by the settings before the write, so that turning review off is reviewed."""
    touched = environments_in_scope(write)
    write.snapshot.environments(touched)
    return {name: review for name in touched if (review := review_of(write, name))}
