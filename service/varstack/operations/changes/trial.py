"""Asking what a change would give, while it is still being worked out."""

from datetime import UTC, datetime

from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.draft import Draft
from varstack.model.changes.options import WriteOptions
from varstack.model.drafting.changes import draft_changes
from varstack.model.stamps import Stamp
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.store.state.snapshot import Snapshot


def trial(context: RequestContext, snapshot: Snapshot, changes: ChangeSet) -> Draft:
    """It is neither checked nor saved. Raises RefusalError where no `force` would help."""
    draft = Draft(snapshot, Stamp(snapshot.revision + 1, context.actor.name, datetime.now(UTC)))
    draft_changes(PendingWrite(context, WriteOptions(force=True), changes, snapshot, draft, None, {}))
    return draft
