"""A change while it is laid over one snapshot."""

from dataclasses import dataclass, field

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.module.module import Module
from varstack.lazy import cached_property
from varstack.model.audit.events import Event
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.draft import Draft
from varstack.model.review.proposal import Needs
from varstack.operations.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.store.state.sensitivity import SensitivityIndex
from varstack.store.state.snapshot import Snapshot


@dataclass
class PendingWrite:
    """With no events, nothing changes and no revision is made.

    `resource_revision` last changed what the route writes, if that exists. `loaded` has the modules that
    the change uploads, and is handed on when it is drafted again. `needs` is the review that it lacks.
    """

    context: RequestContext
    options: WriteOptions
    changes: ChangeSet
    snapshot: Snapshot
    draft: Draft
    resource_revision: int | None
    loaded: dict[str, Module]
    events: list[Event] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    copied_bytes: int = 0
    needs: Needs = field(default_factory=dict)
    _past: dict[int, Snapshot] = field(default_factory=dict)

    @property
    def is_proposal(self) -> bool:
        return bool(self.needs) and not self.options.dry_run

    @cached_property
    def sensitivity(self) -> SensitivityIndex:
        """Ask for it only once the uploads are drafted."""
        uploads = self.draft.uploads.values()
        return SensitivityIndex(
            self.snapshot, [found for each in uploads for found in each.secret_declarations]
        )

    @cached_property
    def budget(self) -> Budget:
        """For the values that the write works out itself."""
        return Budget(self.context.limits)

    def snapshot_at(self, revision: int | None) -> Snapshot:
        """The past as this write's snapshot has it: with every purge up to then."""
        if revision is None or revision == self.snapshot.revision:
            return self.snapshot
        if revision not in self._past:
            self._past[revision] = self.context.at_head(self.snapshot.head).snapshot_at(revision)
        return self._past[revision]
