"""Changing many modules, environments and sets in one revision, all or nothing."""

from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import RefusalError
from varstack.operations.changes.apply import Builder, WriteTarget, apply
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.views.base import View
from varstack.operations.views.sets import SetView, set_view
from varstack.operations.views.writes import Written


class Changed(View, frozen=True):
    """What changed. A set is under `environment/name`, and null if it was deleted.

    `modules` has the version of each module that got a new one.
    """

    environments: list[str]
    sets: dict[str, SetView | None]
    modules: dict[str, str] | None = None


def apply_changes(
    context: RequestContext, changes: ChangeSet | Builder, options: WriteOptions
) -> Written[Changed]:
    """Apply many changes, making any missing set. For `If-Match`, the resource is the whole store."""
    if callable(changes) or not changes.modules:
        context.actor.require(Permission.WRITE)
    try:
        return apply(context, changes, options, WriteTarget(lambda snapshot: snapshot.revision, changed_view))
    except RefusalError as refusal:
        if refusal.set:
            refusal.detail = f"{refusal.set}: {refusal.detail}"
        raise


def changed_view(write: PendingWrite) -> Changed:
    draft = write.draft
    sets = {
        "/".join(place): set_view(draft.require_set(*place)) if after else None
        for place, after in draft.changed_sets.items()
    }
    modules = {name: upload.version.version for name, upload in draft.uploads.items()}
    return Changed(sorted(draft.changed_environments), sets, modules or None)
