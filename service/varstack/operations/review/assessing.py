"""What a stored proposal would do now, and whether it is still what its author proposed."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from varstack.model.access.grants import Actor, Grant, Permission, Role
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.collisions import collisions
from varstack.model.changes.draft import Draft
from varstack.model.changes.impact import Impact
from varstack.model.changes.options import WriteOptions
from varstack.model.dependencies import EnvironmentKey, dependent_environments, global_keys, owners_of
from varstack.model.drafting.changes import authorise, draft_changes
from varstack.model.environments.inheritance import lineage
from varstack.model.refusals import Code, RefusalError
from varstack.model.review.encoding import written_entries
from varstack.model.review.proposal import Needs, Proposal, ProposalState
from varstack.model.sets.sensitivity import declared_secret
from varstack.model.stamps import Stamp
from varstack.operations.access.rights import rights_now
from varstack.operations.changes.check import CheckResult, check_write
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.changes.proposals import error_keys
from varstack.operations.changes.review import needs_of
from varstack.operations.context import RequestContext
from varstack.operations.review.effects import differences, reviewed_impact
from varstack.store.state import catalogue
from varstack.store.state.cache_view import Namespace
from varstack.store.state.proposals import ProposedChanges, first_decided_at, proposed_changes
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.syncs import last_sync

_MOST_TOLD = 5
_FORCED = WriteOptions(force=True)
_ELSEWHERE = "Something that it changes outside your grants has changed since it was proposed."
_LOST_RIGHT = "Its author may no longer make this change."
# By proposal and asker: the revision at which it was last assessed, and why it was stale then.
_LAST_ASSESSED = Namespace[tuple[int, str | None]]()


@dataclass(frozen=True, slots=True)
class Assessment:
    """What a proposal would do. `stale` says why it can't be applied, in words that the asker may read.

    `write` is None if it can't even be drafted. `needs` is the review that it needs by now, and `reviewed`
    its impact on those environments. Nothing in these or in `check` is fit for the asker yet.
    """

    proposed: ProposedChanges
    write: PendingWrite | None
    check: CheckResult
    needs: Needs
    reviewed: Impact
    stale: str | None


def assess(context: RequestContext, proposal: Proposal) -> Assessment:
    """Draft an open proposal over the present, and a closed one over the revision that it was made for."""
    proposed, now = proposed_changes(context.store, proposal.number), datetime.now(UTC)
    if proposal.state_at(now) is not ProposalState.OPEN:
        return _as_it_was(context, proposal, proposed, None)
    author = author_now(context, proposal)
    if stale := _lost_right(author, proposal) or _overtaken(context, proposal, proposed):
        return _as_it_was(context, proposal, proposed, stale)
    try:
        authorise(author, proposed.changes)
        # As when it is applied, it may beat a repository's value only if its author consented to that.
        options = replace(_FORCED, override=proposal.forced, managed_by=proposal.managed_by)
        write = _drafted(replace(context, actor=author), context.snapshot, proposed.changes, now, options)
        check = check_write(write)
        # If review has been turned off since, it still needs what it did.
        needs = needs_of(write) or proposal.needs
        reviewed = reviewed_impact(write, needs)
        if error_keys(check, proposal.owners) - proposal.accepted_errors:
            stale = "It would now bring an error that it didn't when it was proposed."
        else:
            stale = _changed_effect(context, proposal, proposed, needs, reviewed)
    except RefusalError as refusal:
        if refusal.code is Code.UNAVAILABLE:
            raise
        return _as_it_was(context, proposal, proposed, _cause(context.actor, proposal, refusal))
    return Assessment(proposed, write, check, needs, reviewed, stale)


def stale_reason(context: RequestContext, proposal: Proposal) -> str | None:
    """Say why an open proposal is stale, for a list. It is assessed only if something may bear on it."""
    if lost := _lost_right(author_now(context, proposal), proposal):
        return lost
    proposed, cache = proposed_changes(context.store, proposal.number), context.snapshot.cache
    changes, now = proposed.changes, datetime.now(UTC)
    key = (proposal.number, proposal.revision, context.actor.id)
    revision, reason = cache.get(_LAST_ASSESSED, key) or (proposal.based_on, None)
    ends = [entry.expires_at for entry in written_entries(changes).values()]
    # A sync that changes nothing, and the passing of time, make no revision.
    if changes.sync and (overtaken := _overtaken(context, proposal, proposed)):
        return overtaken
    if any(end and end <= now for end in ends) or may_be_stale(context, proposal, changes, revision):
        reason = assess(context, proposal).stale
    return cache.put(_LAST_ASSESSED, key, (context.head.revision, reason), len(reason or ""))[1]


def may_be_stale(context: RequestContext, proposal: Proposal, changes: ChangeSet, since: int) -> bool:
    """Tell whether any write after that revision may have changed what the proposal does."""
    snapshot = context.snapshot
    if since >= snapshot.revision:
        return since > snapshot.revision
    keys = context.store.journal.changed_since(since, snapshot.head)
    # A rule across pairs lets a write to any environment clash with it.
    if keys is None or global_keys(keys) or (keys and snapshot.rules().across_pairs):
        return True
    touched = owners_of(keys)
    if not touched or not touched.isdisjoint(proposal.environments):
        return bool(touched)
    settings = [change.settings for change in changes.environments.values() if change]
    parents = [parent for given in settings for parent in given.get("inherits") or ()]
    family = {*parents, *dependent_environments(snapshot, set(map(EnvironmentKey, proposal.environments)))}
    return not touched.isdisjoint(family) or any(
        not touched.isdisjoint(lineage(snapshot, name)) for name in snapshot.environments(family)
    )


def _changed_effect(
    context: RequestContext, proposal: Proposal, proposed: ProposedChanges, needs: Needs, present: Impact
) -> str | None:
    """Compare its effect with that at its first approval, or else when it was opened.

    That effect is worked out again from the past, so nothing of it is stored. Before any approval, an
    environment that has come under review since is not compared: nobody has decided on it yet.
    """
    revision = first_decided_at(context.store, proposal.number) if proposal.approvals else proposal.based_on
    if not may_be_stale(context, proposal, proposed.changes, revision):
        return None
    compared = needs.keys() if proposal.approvals else needs.keys() & proposal.needs.keys()
    shown = reviewed_impact(_drafted_at(context, proposal, proposed, revision), compared)
    effects = [effect for effect in present.effects if effect.environment in compared]
    return _told(context.actor, list(differences(shown.effects, effects)))


def author_now(context: RequestContext, proposal: Proposal) -> Actor:
    return rights_now(context.snapshot, proposal.author, proposal.at)


def _lost_right(author: Actor, proposal: Proposal) -> str | None:
    return None if all(author.may(Permission.WRITE, name) for name in proposal.owners) else _LOST_RIGHT


def _overtaken(context: RequestContext, proposal: Proposal, proposed: ProposedChanges) -> str | None:
    changes = proposed.changes
    causes = [(name.environment, f"{name} was purged") for name in proposed.purged]
    causes += [
        (collision.environment, str(collision))
        for collision in collisions(changes, context.snapshot_at(proposal.based_on), context.snapshot)
    ]
    if changes.sync and not causes:
        last = last_sync(context.store, changes.sync.managed_by)
        if last and last.number >= changes.sync.record.number:
            return "Its repository has been synced since it was proposed."
    return _told(context.actor, causes)


def _told(asker: Actor, causes: list[tuple[str, str]]) -> str | None:
    """Word the causes that lie in environments which the asker may read."""
    if told := [text for environment, text in causes if asker.may(Permission.READ, environment)]:
        more = f"; and {len(told) - _MOST_TOLD:,} more" if len(told) > _MOST_TOLD else ""
        return f"Since it was proposed, {'; '.join(told[:_MOST_TOLD])}{more}."
    return _ELSEWHERE if causes else None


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
    revision = proposal.revision - 1 if proposal.state is ProposalState.APPLIED else proposal.based_on
    needs = proposal.needs
    try:
        write = _drafted_at(context, proposal, proposed, revision)
        return Assessment(proposed, write, check_write(write), needs, reviewed_impact(write, needs), stale)
    except RefusalError as refusal:
        if refusal.code is Code.UNAVAILABLE:
            raise
        return Assessment(proposed, None, CheckResult(), needs, Impact([]), stale)


def _drafted_at(
    context: RequestContext, proposal: Proposal, proposed: ProposedChanges, revision: int
) -> PendingWrite:
    past = context.snapshot_at(revision)
    as_author = replace(context, actor=replace(proposal.author, grants=(Grant(Role.ADMIN),)))
    return _drafted(as_author, past, _with_later_marks(context, past, proposed.changes), proposal.at)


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


def _drafted(
    context: RequestContext,
    snapshot: Snapshot,
    changes: ChangeSet,
    at: datetime,
    options: WriteOptions = _FORCED,
) -> PendingWrite:
    # Drafts over the past and the present have one revision, so that a proposed secret has one identity.
    draft = Draft(snapshot, Stamp(context.head.revision + 1, context.actor.name, at))
    write = PendingWrite(context, options, changes, snapshot, draft, None, {})
    draft_changes(write)
    return write
