"""Promoting what was tested: a module's final values in one environment, at a revision."""

from dataclasses import replace

import msgspec

from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.bulk import Changed, changed_view
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.promotion.planning import Planner, Promotion, PromotionPlan
from varstack.operations.views.writes import Written
from varstack.store.state.snapshot import Snapshot


class Promoted(Changed, frozen=True, kw_only=True):
    """`promoted` are the variables whose final values are equal now, even if they were so before."""

    promoted: list[str]


def promote(context: RequestContext, wanted: Promotion, options: WriteOptions) -> Written[Promoted]:
    """Promote, changing no other module's values. For `If-Match`, the resource is the whole store."""
    context.actor.require(Permission.REPORT, wanted.source, wanted.module)
    context.actor.require(Permission.WRITE, wanted.target)
    if wanted.source == wanted.target and wanted.revision is None:
        raise RefusalError(
            Code.INVALID_REQUEST, "The source and the target are the same. Name two environments."
        )
    # The source is as it was when this was asked, even if the plan has to be made again.
    wanted = replace(wanted, revision=context.head.revision) if wanted.revision is None else wanted
    plan = PromotionPlan()

    def build(snapshot: Snapshot) -> ChangeSet:
        nonlocal plan
        plan = Planner(context, wanted, snapshot).plan()
        return plan.changes

    def view(write: PendingWrite) -> Promoted:
        write.warnings += plan.notes
        return Promoted(**msgspec.structs.asdict(changed_view(write)), promoted=plan.promoted)

    message = options.message or f"Promote {wanted.module} from {wanted.source}@{wanted.revision}"
    return apply(
        context,
        build,
        replace(options, message=message),
        WriteTarget(lambda snapshot: snapshot.revision, view),
    )
