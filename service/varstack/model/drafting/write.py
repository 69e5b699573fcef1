"""A write while it is being drafted: who makes it, its draft, its events and its warnings."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.limits import Limits
from varstack.engine.module.module import Module
from varstack.lazy import cached_property
from varstack.model.access.grants import Actor
from varstack.model.audit.events import Event
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.draft import Draft
from varstack.model.changes.options import WriteOptions
from varstack.model.drafting.catalogue import Catalogue
from varstack.model.drafting.sensitivity_index import SensitivityIndex
from varstack.model.resolution.policy import under_policy
from varstack.model.state import StoredState


@dataclass(eq=False, repr=False)
class DraftWrite:
    """A write that is drafted but not yet saved. If it has no events, no revision is made.

    `resource_revision` last changed what the route writes, if that exists. `loaded` has the modules that
    the change uploads, and is handed on when it is drafted again.
    """

    actor: Actor
    limits: Limits
    options: WriteOptions
    changes: ChangeSet
    snapshot: StoredState
    catalogue: Catalogue
    draft: Draft
    resource_revision: int | None = None
    loaded: dict[str, Module] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    copied_bytes: int = 0
    force_is_spent: bool = False

    @cached_property
    def sensitivity(self) -> SensitivityIndex:
        """Which names are secret. Ask for it only once the uploads are drafted."""
        uploads = self.draft.uploads.values()
        return SensitivityIndex(
            self.catalogue, [declared for upload in uploads for declared in upload.secret_declarations]
        )

    @cached_property
    def budget(self) -> Budget:
        """The budget for the values that the write works out itself."""
        return Budget(self.limits)

    def escalated_warnings(self) -> Iterator[tuple[Diagnostic, str]]:
        """The warnings that their environment's policy makes errors, each with that environment."""
        for warning in self.warnings:
            if owner := self.draft.environment(warning.source.environment or "") if warning.source else None:
                escalated = under_policy([warning], owner.settings.policy)
                yield from ((error, owner.name) for error in escalated if error.is_error)

    def snapshot_at(self, revision: int | None) -> StoredState:
        """The state at a past revision. Without a database there is only the present."""
        return self.snapshot
