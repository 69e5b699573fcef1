"""The rule of review, as `apply` holds every write to it."""

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.access.grants import Actor, Permission
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.environments.environment import Environment, EnvironmentSettings, Review
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.review.proposal import Needs, ProposalState
from varstack.model.review.rule import check_pins, exempts, handed_down
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.store.state.history import last_revision_with

_MOST_NAMED = 5


def enforce_review(write: PendingWrite) -> None:
    """Call it when all is drafted. It sets the write's `needs`, or refuses it."""
    actor, options, decided = write.context.actor, write.options, write.changes.proposal
    if options.emergency:
        actor.require(Permission.ADMINISTER)
    if options.emergency or options.due:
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
    """One who is exempt from every review, and proposes all the same, gets them all."""
    reviews, actor = _reviews(write), write.context.actor.name
    binding = {name: review for name, review in reviews.items() if not exempts(review, actor)}
    return {name: review.approvals for name, review in sorted((binding or reviews).items())}


def is_reviewed(context: RequestContext, environment: str, with_descendants: bool) -> bool:
    """Whether the actor's write there would need a review, to tell before there is one."""
    snapshot = context.snapshot
    reached = (
        snapshot.with_descendants([environment])
        if with_descendants
        else snapshot.environments([environment]).values()
    )
    return any(
        found.settings.review and not exempts(found.settings.review, context.actor.name) for found in reached
    )


def visible_needs(needs: Needs, actor: Actor) -> dict[str, int]:
    return {name: count for name, count in needs.items() if actor.may(Permission.READ, name)}


def with_review(
    write: PendingWrite, name: str, change: EnvironmentWrite, settings: EnvironmentSettings
) -> EnvironmentSettings:
    """Only an admin changes `review`. What another makes under a deleted one's name has that one's."""
    standing = _review_of(write, name)
    if "review" not in change.settings:
        return msgspec.structs.replace(settings, review=standing)
    if settings.review != standing and not write.context.actor.may(Permission.ADMINISTER):
        raise RefusalError(Code.FORBIDDEN, f"Only an admin may change the review of {name}.")
    return settings


def require_pins(write: PendingWrite, environment: Environment) -> None:
    check_pins(environment)
    if environment.settings.review and not environment.settings.uses:
        summary = f"{environment.name} has review, but it may fetch the latest version of any module"
        detail = (
            "List its modules in uses, each with a version, so that an upload can't change it unreviewed."
        )
        write.warnings.append(Diagnostic(Severity.WARNING, DiagnosticCode.PIN_REQUIRED, summary, detail))


def _reviews(write: PendingWrite) -> dict[str, Review]:
    """By the settings before the write, so that turning review off is reviewed too."""
    touched = {event.environment for event in write.events if event.environment}
    touched.update(found.name for found in write.snapshot.with_descendants(handed_down(write.events)))
    write.snapshot.environments(touched)
    return {name: review for name in touched if (review := _review_of(write, name))}


def _review_of(write: PendingWrite, name: str) -> Review | None:
    found = write.snapshot.environment(name)
    if found is None and not write.context.actor.may(Permission.ADMINISTER):
        last = last_revision_with(write.context.store, name)
        found = write.snapshot_at(last).environment(name) if last and last < write.snapshot.revision else None
    return found.settings.review if found else None
