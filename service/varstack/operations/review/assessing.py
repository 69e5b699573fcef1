"""What a stored proposal would do now, and whether it is still what its author proposed."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from varstack.model.access.grants import Actor, Grant, Permission, Role
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.collisions import collisions
from varstack.model.changes.draft import Draft
from varstack.model.changes.options import WriteOptions
from varstack.model.drafting.changes import authorise, draft_changes
from varstack.model.refusals import Code, RefusalError
from varstack.model.review.encoding import written_entries
from varstack.model.review.proposal import Proposal, ProposalState
from varstack.model.sets.sensitivity import declared_secret
from varstack.model.stamps import Stamp
from varstack.operations.access.rights import rights_now
from varstack.operations.changes.check import Check, check_write
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.review.saving import error_keys
from varstack.store.state import catalogue
from varstack.store.state.history import touched_between
from varstack.store.state.proposals import ProposedChanges, proposed_changes
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.syncs import last_sync

_MOST_TOLD = 5
_ELSEWHERE = "Something that it changes outside your grants has changed since it was proposed."
_LOST_RIGHT = "Its author may no longer make this change."


@dataclass(frozen=True, slots=True)
class Assessment:
    """`stale` says why it can't be applied, in words that the asker may read.

    `write` is None if it can't even be drafted. Nothing in it or in `check` is fit for the asker yet.
    """

    proposed: ProposedChanges
    write: PendingWrite | None
    check: Check
    stale: str | None


def assess(context: RequestContext, proposal: Proposal) -> Assessment:
    """An open one is laid over the present. Any other over what it was made for, to show what it was."""
    proposed = proposed_changes(context.store, proposal.number)
    if proposal.state_at(datetime.now(UTC)) is not ProposalState.OPEN:
        return _as_it_was(context, proposal, proposed, None)
    author = author_now(context, proposal)
    if stale := _lost_right(author, proposal) or _overtaken(context, proposal, proposed):
        return _as_it_was(context, proposal, proposed, stale)
    try:
        authorise(author, proposed.changes)
        write = _drafted(
            replace(context, actor=author), context.snapshot, proposed.changes, datetime.now(UTC)
        )
        check = check_write(write)
    except RefusalError as refusal:
        if refusal.code is Code.UNAVAILABLE:
            raise
        return _as_it_was(context, proposal, proposed, _cause(context.actor, proposal, refusal))
    breaks = error_keys(check) - proposal.accepted_errors
    stale = "It would now bring an error that it didn't when it was proposed." if breaks else None
    return Assessment(proposed, write, check, stale)


def plainly_stale(context: RequestContext, proposal: Proposal) -> str | None:
    """What can be told of an open one without resolving anything, for a list."""
    if lost := _lost_right(author_now(context, proposal), proposal):
        return lost
    touched = touched_between(context.store, proposal.based_on, context.head.revision)
    if touched.environments.isdisjoint(proposal.owners) and context.head.last_purge < proposal.number:
        return None
    return _overtaken(context, proposal, proposed_changes(context.store, proposal.number))


def author_now(context: RequestContext, proposal: Proposal) -> Actor:
    return rights_now(context.snapshot, proposal.author, proposal.at)


def _lost_right(author: Actor, proposal: Proposal) -> str | None:
    return None if all(author.may(Permission.WRITE, name) for name in proposal.owners) else _LOST_RIGHT


def _overtaken(context: RequestContext, proposal: Proposal, proposed: ProposedChanges) -> str | None:
    changes = proposed.changes
    found = [(name.environment, f"{name} was purged") for name in proposed.purged]
    found += [
        (collision.environment, str(collision))
        for collision in collisions(changes, context.snapshot_at(proposal.based_on), context.snapshot)
    ]
    if told := [text for environment, text in found if context.actor.may(Permission.READ, environment)]:
        more = f"; and {len(told) - _MOST_TOLD:,} more" if len(told) > _MOST_TOLD else ""
        return f"Since it was proposed, {'; '.join(told[:_MOST_TOLD])}{more}."
    if changes.sync:
        last = last_sync(context.store, changes.sync.managed_by)
        if last and last.number >= changes.sync.record.number:
            return "Its repository has been synced since it was proposed."
    return _ELSEWHERE if found else None


def _cause(asker: Actor, proposal: Proposal, refusal: RefusalError) -> str:
    """A refusal was worded for the author, who may see more."""
    if refusal.code is Code.FORBIDDEN:
        return _LOST_RIGHT
    if asker.may_everywhere(Permission.READ) or asker.is_same_person(proposal.author):
        return f"It can no longer be made: {refusal.detail}"
    return f"It can no longer be made ({refusal.code})."


def _as_it_was(
    context: RequestContext, proposal: Proposal, proposed: ProposedChanges, stale: str | None
) -> Assessment:
    is_applied = proposal.state is ProposalState.APPLIED
    past = context.snapshot_at(proposal.revision - 1 if is_applied else proposal.based_on)
    as_author = replace(context, actor=replace(proposal.author, grants=(Grant(Role.ADMIN),)))
    try:
        write = _drafted(as_author, past, _with_later_marks(context, past, proposed.changes), proposal.at)
        return Assessment(proposed, write, check_write(write), stale)
    except RefusalError as refusal:
        if refusal.code is Code.UNAVAILABLE:
            raise
        return Assessment(proposed, None, Check(), stale)


def _with_later_marks(context: RequestContext, past: Snapshot, changes: ChangeSet) -> ChangeSet:
    """A module that was uploaded since may declare a proposed name secret."""
    declared = catalogue.declaring_secret(
        context.snapshot, {name.variable for name in written_entries(changes)}
    )
    sets = dict(changes.sets)
    for place, change in changes.sets.items():
        if change:
            secret = declared_secret(declared, change.settings_over(past.variable_set(*place)))
            variables = {
                name: replace(entry, sensitive=True) if entry and name in secret else entry
                for name, entry in change.variables.items()
            }
            sets[place] = replace(change, variables=variables)
    return replace(changes, sets=sets)


def _drafted(context: RequestContext, snapshot: Snapshot, changes: ChangeSet, at: datetime) -> PendingWrite:
    draft = Draft(snapshot, Stamp(snapshot.revision + 1, context.actor.name, at))
    write = PendingWrite(context, WriteOptions(force=True), changes, snapshot, draft, None, {})
    draft_changes(write)
    return write
