"""Asking who changed, and who read, what."""

import gc
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from varstack.model.access.grants import Permission
from varstack.model.audit.events import AuditFilters, AuditRecord
from varstack.model.audit.reads import Override
from varstack.operations.context import RequestContext
from varstack.operations.paging import Number, Paging, Word, cursor_of
from varstack.operations.views.audit import AuditItem, ReadItem, Verification, audit_item, read_item
from varstack.operations.views.base import Page
from varstack.store.audit.search import Visibility
from varstack.store.audit.trail import find_copies, find_events
from varstack.store.audit.verification import verify_chain
from varstack.store.read_log.search import Heirs, find_overrides, find_reads
from varstack.store.state.catalogue import earlier_names
from varstack.store.state.history import ancestors_ever, environments_ever

T = TypeVar("T")
EXPORT_PAGE = 200


@dataclass(frozen=True, slots=True)
class AuditSearch:
    """`inherited` adds the ancestors that `environment` has, or once had.

    For writes, `copies` adds those that copied one of its values elsewhere. For reads, `descendants` adds
    those that got one of its values through another environment.
    """

    filters: AuditFilters
    environment: str | None = None
    inherited: bool = False
    copies: bool = False
    descendants: bool = False


def list_writes(context: RequestContext, search: AuditSearch, paging: Paging) -> Page[AuditItem]:
    """Newest first. A variable is followed back through its renames."""
    context.actor.require(Permission.READ, search.environment)
    before = paging.after(tuple[Number, Number])
    snapshot, filters, reach = context.snapshot, search.filters, _reach(context, search)
    found = find_events(snapshot, filters, reach, before, paging.needed)
    others = []
    if search.copies and search.environment:
        others += find_copies(snapshot, filters, search.environment, before, paging.needed)
    if filters.variable:
        owners = {*reach.environments, *reach.inherited} if reach else None
        for name, renamed in earlier_names(snapshot, filters.variable, owners, filters.set).items():
            end = min(before or (renamed, 0), (renamed, 0))
            others += find_events(snapshot, replace(filters, variable=name), reach, end, paging.needed)
    found = sorted(
        {_place(record): record for record in (*others, *found)}.values(), key=_place, reverse=True
    )
    return paging.page(found, _place, lambda record: audit_item(record, context.actor))


def writes_of_revision(context: RequestContext, revision: int, limit: int) -> list[AuditItem]:
    """The last `limit` of those that the actor may see, in their order."""
    found = list_writes(context, AuditSearch(AuditFilters()), Paging(limit, cursor_of((revision + 1, 0))))
    return [item for item in reversed(found.items) if item.revision == revision]


def _place(record: AuditRecord) -> tuple[int, int]:
    return record.revision, record.position


def list_reads(context: RequestContext, search: AuditSearch, paging: Paging) -> Page[ReadItem]:
    """Newest first."""
    context.actor.require(Permission.READ, search.environment)
    environments = None
    if search.environment:
        environments = _readable(context, [search.environment, *_ancestors(context, search)])
    elif not context.actor.may_everywhere(Permission.READ):
        environments = _readable(context, environments_ever(context.store))
    before = paging.after(tuple[Number, Number])
    heirs = None
    if search.descendants and search.environment:
        heirs = Heirs(search.environment, _readable(context, environments_ever(context.store)))
    found = find_reads(
        context.store.read_log.database, search.filters, environments, before, paging.needed, heirs
    )
    return paging.page(found, lambda read: read[0], lambda read: read_item(read[1]))


def export(fetch: Callable[[Paging], Page[T]], cursor: str | None = None) -> Iterator[T]:
    """Every item, a page at a time. The first is fetched at once, so a refusal comes before any output."""

    def rest(page: Page[T]) -> Iterator[T]:
        yield from page.items
        while page.next:
            # A page's queries leave a few large cycles, too few to start a collection for a long time.
            gc.collect(0)
            page = fetch(Paging(EXPORT_PAGE, page.next))
            yield from page.items

    return rest(fetch(Paging(EXPORT_PAGE, cursor)))


def list_overrides(context: RequestContext, environment: str, paging: Paging) -> Page[Override]:
    context.actor.require(Permission.READ, environment)
    context.snapshot.require_environment(environment)
    found = find_overrides(
        context.store.read_log.database, environment, paging.after(tuple[Word, Word, Word]), paging.needed
    )
    return paging.page(
        found,
        lambda override: (override.module, override.variable, override.actor),
        lambda override: override,
    )


def verify(context: RequestContext, earlier_head: str | None = None) -> Verification:
    context.actor.require(Permission.READ)
    verdict = verify_chain(context.store, earlier_head)
    if verdict.tampered is not None:
        detail = (
            f"Revision {verdict.tampered} is the first whose rows were changed, removed, added or reordered."
        )
        return Verification(False, verdict.link, verdict.tampered, detail)
    if earlier_head and verdict.found is None:
        detail = (
            "The chain is whole, but the given head is not in it: history was cut back or replaced since."
        )
        return Verification(False, verdict.link, verdict.revision, detail)
    return Verification(True, verdict.link, verdict.revision, "The chain is whole.", verdict.found)


def _reach(context: RequestContext, search: AuditSearch) -> Visibility | None:
    if search.environment:
        ancestors = _ancestors(context, search)
        # Of an ancestor that the caller may not read, it sees what was handed down, while it was.
        own = _readable(context, [name for name, until in ancestors.items() if until > context.head.revision])
        return Visibility(
            [search.environment, *own], {name: until for name, until in ancestors.items() if name not in own}
        )
    if context.actor.may(Permission.ADMINISTER):
        return None
    return Visibility(_readable(context, environments_ever(context.store)), uploads=True)


def _ancestors(context: RequestContext, search: AuditSearch) -> dict[str, int]:
    return (
        ancestors_ever(context.store, search.environment) if search.inherited and search.environment else {}
    )


def _readable(context: RequestContext, environments: list[str]) -> list[str]:
    return [name for name in environments if context.actor.may(Permission.READ, name)]
