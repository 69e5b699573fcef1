"""The revisions behind a run's values: which may have altered them, and who wrote and approved each."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Text, cast, exists, or_, select

from varstack.store.database.connections import Database, in_batches
from varstack.store.database.times import from_micros
from varstack.store.state.tables import audit, audit_changes, revision_commits


class Provenance(NamedTuple):
    """Where a revision came from. `commit` is the one that was synced, or else that of the author's job."""

    at: datetime
    actor: str
    proposal: str | None
    approvers: tuple[str, ...]
    commit: str | None


def revisions_touching(
    database: Database,
    environments: Collection[str],
    module: str,
    variables: Collection[str],
    span: range,
    limit: int,
) -> list[int]:
    """Newest first: those that uploaded the module, or changed these environments' settings or values."""
    changes_variable = exists().where(
        audit_changes.c.revision == audit.c.revision,
        audit_changes.c.position == audit.c.position,
        audit_changes.c.variable.concat("").in_(variables),
    )
    changes_settings = cast(audit.c.before, Text).is_distinct_from(cast(audit.c.after, Text))
    in_span = select(audit.c.revision).where(audit.c.revision >= span.start, audit.c.revision < span.stop)
    query = in_span.where(audit.c.environment.in_(environments), or_(changes_variable, changes_settings))
    either = query.union(in_span.where(audit.c.module == module, audit.c.environment.is_(None)))
    return [row.revision for row in database.rows(either.order_by(audit.c.revision.desc()).limit(limit))]


def provenance_of(database: Database, revisions: Collection[int]) -> dict[int, Provenance]:
    """An approval's revision also holds the approver's own event, so only changes are looked at."""
    columns = audit.c["revision", "at", "actor", "proposal", "approvers", "claims"]
    query = select(*columns, revision_commits.c.commit_id).where(~audit.c.action.startswith("proposal."))
    query = query.outerjoin(revision_commits, revision_commits.c.revision == audit.c.revision)
    return {
        row.revision: Provenance(
            from_micros(row.at),
            row.actor,
            row.proposal,
            tuple(row.approvers or ()),
            row.commit_id or (row.claims or {}).get("commit"),
        )
        for batch in in_batches(revisions)
        for row in database.rows(query.where(audit.c.revision.in_(batch)))
    }
