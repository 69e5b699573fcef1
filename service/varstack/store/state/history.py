"""Questions about the past: which revision held when, and what an environment has inherited."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select

from varstack.model.audit.events import Action
from varstack.store.database.connections import in_batches
from varstack.store.database.times import to_micros
from varstack.store.state.tables import FOREVER, audit, environments, parents, revisions
from varstack.store.store import Store

_ABOUT_NOW = timedelta(minutes=1)


def revision_at(store: Store, time: datetime) -> int:
    """The last revision made at or before the time, or 0.

    One that a wrong clock dated ahead is passed over: a later revision has an earlier time.
    """
    micros, later = to_micros(time), revisions.alias("later")
    following = select(later.c.at).where(later.c.revision > revisions.c.revision).order_by(later.c.revision)
    replaced_at = func.coalesce(following.limit(1).scalar_subquery(), FOREVER)
    query = select(revisions.c.revision).where(revisions.c.at <= micros, replaced_at > micros)
    row = store.database.first(query.order_by(revisions.c.at.desc()).limit(1))
    return int(row.revision) if row else 0


def revision_served_at(store: Store, time: datetime) -> int | None:
    """As `revision_at`, but None for the present.

    A revision that is dated in the future was made all the same, so it counts for a time that is about now.
    """
    revision, now = revision_at(store, time), datetime.now(UTC)
    return None if time > now - _ABOUT_NOW and revision >= revision_at(store, now) else revision


def revision_exists(store: Store, revision: int) -> bool:
    """Whether the revision exists. A restore passes over some numbers."""
    return bool(store.database.first(select(revisions.c.revision).where(revisions.c.revision == revision)))


def environments_ever(store: Store) -> list[str]:
    return [row.name for row in store.database.rows(select(environments.c.name).distinct())]


def last_revision_with(store: Store, environment: str) -> int | None:
    """The last revision at which a deleted environment still stood."""
    query = select(environments.c.until).where(
        environments.c.name == environment, environments.c.until < FOREVER
    )
    row = store.database.first(query.order_by(environments.c.until.desc()).limit(1))
    return row.until - 1 if row else None


def ancestors_ever(store: Store, environment: str) -> dict[str, int]:
    """Each environment that it ever inherited from, and the revision at which that ended for good."""
    spans = {(environment, 0, FOREVER)}
    frontier = set(spans)
    while frontier:
        edges = [
            edge
            for batch in in_batches({name for name, _, _ in frontier})
            for edge in store.database.rows(select(parents).where(parents.c.child.in_(batch)))
        ]
        reached = {
            (edge.parent, max(start, edge.revision), min(end, edge.until))
            for name, start, end in frontier
            for edge in edges
            if edge.child == name and max(start, edge.revision) < min(end, edge.until)
        }
        frontier = reached - spans
        spans |= frontier
    return {name: end for name, _, end in sorted(spans, key=lambda span: span[2]) if name != environment}


def was_revoked_since(store: Store, actor_id: str, time: datetime) -> bool:
    query = select(audit.c.before).where(
        audit.c.action == Action.TOKEN_REVOKE.value, audit.c.revision > revision_at(store, time)
    )
    return any(row.before["id"] == actor_id for row in store.database.rows(query))
