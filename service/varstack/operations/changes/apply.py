"""The way every write goes: draft it, check its impact, lock the head, draft it again, commit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import TypeVar

from varstack.engine.diagnostics import Diagnostic
from varstack.model.audit.events import Event
from varstack.model.changes.draft import Draft
from varstack.model.refusals import Code, RefusalError
from varstack.model.stamps import Stamp
from varstack.operations.changes.check import Check, check_draft
from varstack.operations.context import RequestContext
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.writes import Outcome, Written
from varstack.store.state.saving import save_draft
from varstack.store.state.sensitivity import SensitivityIndex
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.transaction import Transaction, locked

V = TypeVar("V", bound=View)
ANY_TAG = "*"


@dataclass(frozen=True, slots=True)
class WriteOptions:
    """`if_match` has the revisions that the resource may be at, as text, or `*` for any."""

    message: str | None = None
    dry_run: bool = False
    force: bool = False
    if_match: frozenset[str] | None = None
    only_if_new: bool = False


@dataclass
class PendingWrite:
    """What a plan fills in. With no events, nothing changes and no revision is made."""

    context: RequestContext
    options: WriteOptions
    snapshot: Snapshot
    draft: Draft
    events: list[Event] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    other_rows: list[Callable[[Transaction], None]] = field(default_factory=list)
    resource_revision: int | None = None
    copied_bytes: int = 0

    @cached_property
    def secrecy(self) -> SensitivityIndex:
        return SensitivityIndex(self.snapshot)

    def expect(self, current: Stamp | None) -> None:
        """Name the resource's last change, or None if it is new. Refuses if the caller expected another."""
        self.expect_revision(current.revision if current else None)

    def expect_revision(self, revision: int | None) -> None:
        self.resource_revision = revision
        if self.options.only_if_new and revision is not None:
            raise RefusalError(
                Code.ETAG_MISMATCH, "It exists already, and If-None-Match asked to only create it."
            )
        check_tag(self.options.if_match, revision)


def check_tag(expected: frozenset[str] | None, revision: int | None) -> None:
    if expected is None or (revision is not None and expected & {ANY_TAG, str(revision)}):
        return
    state = "doesn't exist" if revision is None else f"is now at revision {revision}"
    raise RefusalError(
        Code.ETAG_MISMATCH,
        f"It {state}, which is not what If-Match expected. Read it again, and redo the change.",
    )


def perform(context: RequestContext, options: WriteOptions, plan: Callable[[PendingWrite], V]) -> Written[V]:
    """Run `plan`, which checks the rules that must never break, and gives the resource as it will be.

    It runs a second time under the lock, so it may have no effect outside the `Write` that it is given.
    """
    write = _begin(
        context,
        options,
        context.snapshot,
        Stamp(context.head.revision + 1, context.actor.name, datetime.now(UTC)),
    )
    resource = plan(write)
    check = Check()
    if write.events:
        check = check_draft(context, write.draft, write.warnings, options.dry_run)
        if not options.force:
            check.refuse_unless_passed()
    committed = False
    if write.events and not options.dry_run:
        with locked(context.store, context.author) as transaction:
            snapshot = (
                context.snapshot
                if transaction.head == context.head
                else Snapshot(context.store, transaction.head)
            )
            write = _begin(context, options, snapshot, transaction.stamp)
            resource = plan(write)
            committed = _commit(transaction, write)
    outcome = Outcome(
        revision=write.draft.stamp.revision
        if committed
        else write.resource_revision or write.snapshot.revision,
        changed=bool(write.events),
        dry_run=options.dry_run,
        impact=check.impact,
        diagnostics=[*diagnostic_views(write.warnings), *check.diagnostics],
        broken_elsewhere=check.broken_elsewhere,
        impact_if_unpinned=check.impact_if_unpinned,
    )
    return Written(resource, outcome, created=committed and write.resource_revision is None)


def _begin(context: RequestContext, options: WriteOptions, snapshot: Snapshot, stamp: Stamp) -> PendingWrite:
    return PendingWrite(context, options, snapshot, Draft(snapshot, stamp))


def _commit(transaction: Transaction, write: PendingWrite) -> bool:
    if not write.events:
        return False
    save_draft(transaction, write.draft)
    for save in write.other_rows:
        save(transaction)
    transaction.commit(write.events, write.options.message, write.options.force)
    return True
