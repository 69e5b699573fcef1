"""Making, changing and deleting environments."""

from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.changes.options import WriteOptions
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.views.environments import EnvironmentView, environment_view
from varstack.operations.views.writes import Nothing, Written
from varstack.store.state.snapshot import Snapshot


def write_environment(
    context: RequestContext, name: str, change: EnvironmentWrite, options: WriteOptions
) -> Written[EnvironmentView]:
    """Write an environment. A whole write makes it if need be, and a partial one needs it to exist."""

    def revision(snapshot: Snapshot) -> int | None:
        before = snapshot.environment(name) if change.whole else snapshot.require_environment(name)
        return before.stamp.revision if before else None

    def view(write: PendingWrite) -> EnvironmentView:
        return environment_view(write.draft, write.draft.require_environment(name))

    return apply(context, ChangeSet(environments={name: change}), options, WriteTarget(revision, view))


def delete_environment(context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
    """Delete an environment and its sets. Their history stays."""
    resource = WriteTarget(
        lambda snapshot: snapshot.require_environment(name).stamp.revision, lambda _: Nothing()
    )
    return apply(context, ChangeSet(environments={name: None}), options, resource)
