"""A write of one request, while it is laid over a snapshot of the database."""

from varstack.engine.module.module import Module
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.draft import Draft
from varstack.model.changes.options import WriteOptions
from varstack.model.drafting.write import DraftWrite
from varstack.model.review.proposal import Needs
from varstack.operations.context import RequestContext
from varstack.store.state.catalogue import StoredCatalogue
from varstack.store.state.snapshot import Snapshot


class PendingWrite(DraftWrite):
    """A request's drafted write. `needs` is the review that it lacks."""

    snapshot: Snapshot

    def __init__(
        self,
        context: RequestContext,
        options: WriteOptions,
        changes: ChangeSet,
        snapshot: Snapshot,
        draft: Draft,
        resource_revision: int | None,
        loaded: dict[str, Module],
    ) -> None:
        actor, limits, catalogue = context.actor, context.limits, StoredCatalogue(snapshot)
        super().__init__(
            actor, limits, options, changes, snapshot, catalogue, draft, resource_revision, loaded
        )
        self.context = context
        self.needs: Needs = {}
        self._past: dict[int, Snapshot] = {}

    @property
    def is_proposal(self) -> bool:
        return bool(self.needs) and not self.options.dry_run

    def snapshot_at(self, revision: int | None) -> Snapshot:
        """The past as this write's snapshot has it: with every purge up to then."""
        if revision is None or revision == self.snapshot.revision:
            return self.snapshot
        if revision not in self._past:
            self._past[revision] = self.context.at_head(self.snapshot.head).snapshot_at(revision)
        return self._past[revision]
