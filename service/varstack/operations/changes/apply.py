"""The one way to write: authorise, draft, hold to review, check, lock, check again, save and audit."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, TypeVar

from msgspec import Struct

from varstack.engine.budget import Budget
from varstack.engine.module.module import Module
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.draft import Draft
from varstack.model.changes.options import WriteOptions
from varstack.model.drafting.changes import authorise, check_literals, draft_changes
from varstack.model.review.proposal import ProposalState
from varstack.model.stamps import Stamp
from varstack.operations.changes.check import CheckResult, check_again, check_write, remember_valid
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.changes.previews import preview_of, with_remaining_errors
from varstack.operations.changes.races import stale_environments
from varstack.operations.changes.review import enforce_review, visible_needs
from varstack.operations.changes.saving import save
from varstack.operations.context import RequestContext
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.writes import Outcome, Written, entry_paths
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.transaction import locked

V = TypeVar("V", bound=Struct)
# For a change that is worked out from what is stored. It is called again whenever the head has moved.
Builder = Callable[[Snapshot], ChangeSet]

# Other writers wait for the lock, so a long check lets go of it. The last try doesn't, so that it ends.
_FEW_ENVIRONMENTS = 8
_TRIES = 3


@dataclass(frozen=True, slots=True)
class WriteTarget(Generic[V]):
    """What a route writes. `revision` gives its last change, for `If-Match`, or None if it is new.

    `view` gives it as it will be.
    """

    revision: Callable[[Snapshot], int | None]
    view: Callable[[PendingWrite], V]


def apply(
    context: RequestContext, changes: ChangeSet | Builder, options: WriteOptions, resource: WriteTarget[V]
) -> Written[V]:
    """Make a write. If it raises RefusalError, nothing has changed."""
    drafter = _Drafter(context, changes, options, resource.revision)
    stamp = Stamp(context.head.revision + 1, context.actor.name, datetime.now(UTC))
    write = drafter.draft(context.snapshot, stamp)
    check = check_write(write)
    is_recorded = write.changes.sync or write.changes.proposal or write.changes.publication
    if not (write.events or is_recorded) or options.dry_run:
        return _answer(write, check, resource.view(write))
    tries = 0
    while True:
        tries += 1
        with locked(context.store, context.author) as transaction:
            moved = transaction.head != write.snapshot.head
            snapshot = Snapshot(context.store, transaction.head) if moved else write.snapshot
            checked, write = write, drafter.draft(snapshot, transaction.stamp)
            stale = stale_environments(checked, write) if moved else set()
            if len(stale) <= _FEW_ENVIRONMENTS or tries == _TRIES:
                check = check_again(write, check, stale) if moved else check
                answer = _answer(write, check, resource.view(write))
                save(transaction, write, check)
                break
        check = check_again(write, check, stale)
    remember_valid(write, check)
    return answer


def trial(context: RequestContext, snapshot: Snapshot, changes: ChangeSet) -> Draft:
    """Draft a change without checking it. Raises RefusalError where no `force` would help."""
    draft = Draft(snapshot, Stamp(snapshot.revision + 1, context.actor.name, datetime.now(UTC)))
    draft_changes(PendingWrite(context, WriteOptions(force=True), changes, snapshot, draft, None, {}))
    return draft


class _Drafter:
    def __init__(
        self,
        context: RequestContext,
        changes: ChangeSet | Builder,
        options: WriteOptions,
        resource_revision: Callable[[Snapshot], int | None],
    ) -> None:
        self._context = context
        self._build: Builder = changes if callable(changes) else lambda _: changes
        self._options = options
        self._resource_revision = resource_revision
        self._loaded: dict[str, Module] = {}
        self._last: ChangeSet | None = None
        self._built_on: Snapshot | None = None

    def draft(self, snapshot: Snapshot, stamp: Stamp) -> PendingWrite:
        context = self._context
        changes = self._last if self._last and snapshot is self._built_on else self._build(snapshot)
        self._built_on = snapshot
        if changes is not self._last:
            authorise(context.actor, changes)
            check_literals(changes, Budget(context.limits))
            self._last = changes
        revision = self._resource_revision(snapshot)
        self._options.check_resource(revision)
        draft = Draft(snapshot, stamp)
        write = PendingWrite(context, self._options, changes, snapshot, draft, revision, self._loaded)
        draft_changes(write)
        enforce_review(write)
        return write


def _answer(write: PendingWrite, check: CheckResult, view: V) -> Written[V]:
    saved = bool(write.events) and not (write.options.dry_run or write.is_proposal)
    outcome = Outcome(
        revision=write.draft.stamp.revision if saved else write.resource_revision or write.snapshot.revision,
        changed=bool(write.events) and not write.is_proposal,
        dry_run=write.options.dry_run,
        impact=with_remaining_errors(write, check.impact) if write.options.dry_run else check.impact,
        diagnostics=[*diagnostic_views(write.warnings), *check.diagnostics],
        broken_elsewhere=check.broken_elsewhere,
        impact_if_unpinned=check.impact_if_unpinned,
        paths=entry_paths(write.events, write.draft) or None,
        needs=visible_needs(write.needs, write.context.actor) if write.needs else None,
        id=str(write.draft.stamp.revision) if write.is_proposal else None,
        state=ProposalState.OPEN if write.is_proposal else None,
    )
    return Written(view, outcome, saved and write.resource_revision is None, preview_of(write, check))
