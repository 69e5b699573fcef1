"""Searching the audit trail and the read log."""

import gc
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from varstack.model.access.grants import Permission
from varstack.model.audit.events import AuditFilters, AuditRecord
from varstack.model.audit.reads import Origins, Override, Read
from varstack.model.sets.copy_links import NameSpan, linked_spans
from varstack.operations.context import RequestContext
from varstack.operations.paging import Number, Paging, Word, cursor_of
from varstack.operations.views.audit import AuditItem, ReadItem, Verification, audit_item, read_item
from varstack.operations.views.base import Page
from varstack.store.audit.search import Visibility
from varstack.store.audit.trail import find_copies, find_events, latest_events, revision_of_request
from varstack.store.audit.verification import verify_chain
from varstack.store.read_log.search import Alias, Heirs, find_overrides, find_reads
from varstack.store.state.catalogue import StoredCatalogue, already_sensitive
from varstack.store.state.copy_links import links_around
from varstack.store.state.history import ancestors_ever, environments_ever, revision_served_at

T = TypeVar("T")
EXPORT_PAGE = 200


@dataclass(frozen=True, slots=True)
class AuditSearch:
    """A search of the audit. `inherited` adds the ancestors that `environment` has, or once had.

    For writes, `copies` adds those that copied one of its values elsewhere. For reads, `descendants` adds
    those that got one of its values through another environment.
    """

    filters: AuditFilters
    environment: str | None = None
    inherited: bool = False
    copies: bool = False
    descendants: bool = False


def list_writes(context: RequestContext, search: AuditSearch, paging: Paging) -> Page[AuditItem]:
    """The writes, newest first. A variable is followed back through its renames."""
    context.actor.require(Permission.READ, search.environment)
    before = paging.after(tuple[Number, Number])
    snapshot, filters, reach = context.snapshot, search.filters, _reach(context, search)
    records = find_events(snapshot, filters, reach, before, paging.needed)
    others = []
    if search.copies and search.environment:
        others += find_copies(snapshot, filters, search.environment, before, paging.needed)
    if filters.variable:
        owners = {*reach.environments, *reach.inherited} if reach else None
        ends: dict[tuple[str, str | None], int] = {}
        for span in _other_names(context, filters, owners, for_reads=False):
            key = (span.name.variable, span.name.set if filters.set else None)
            ends[key] = max(span.until, ends.get(key, 0))
        for (variable, set_name), until in ends.items():
            earlier, end = replace(filters, variable=variable, set=set_name), (until, 0)
            others += find_events(snapshot, earlier, reach, min(before or end, end), paging.needed)
    records = sorted(
        {_place(record): record for record in (*others, *records)}.values(), key=_place, reverse=True
    )
    return paging.page(records, _place, lambda record: audit_item(record, context.actor))


def latest_writes(context: RequestContext, limit: int) -> list[AuditItem]:
    """The newest writes, without their entries, which a large sync makes costly."""
    context.actor.require(Permission.READ)
    records = latest_events(context.snapshot, _reach(context, AuditSearch(AuditFilters())), limit)
    return [audit_item(record, context.actor) for record in records]


def writes_of_revision(context: RequestContext, revision: int, limit: int) -> list[AuditItem]:
    """The last `limit` of those that the actor may see, in their order."""
    page = list_writes(context, AuditSearch(AuditFilters()), Paging(limit, cursor_of((revision + 1, 0))))
    return [item for item in reversed(page.items) if item.revision == revision]


def already_written(context: RequestContext, after: int) -> int | None:
    """The revision, later than `after`, that a request with this very id has made."""
    return revision_of_request(context.snapshot, context.request_id, after)


def revision_of_time(context: RequestContext, time: datetime) -> int | None:
    """The revision that was in force at a time, or None if that is the present."""
    return revision_served_at(context.store, time)


def _place(record: AuditRecord) -> tuple[int, int]:
    return record.revision, record.position


def list_reads(context: RequestContext, search: AuditSearch, paging: Paging) -> Page[ReadItem]:
    """The reads, newest first. A variable is followed through renames, and a secret through copies too."""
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
    database, reads = context.store.read_log.database, dict[tuple[int, int], Read]()
    for alias in (None, *_aliases(context, search)):
        for place, read in find_reads(
            database, search.filters, environments, before, paging.needed, heirs, alias
        ):
            reads[place] = _joined(reads[place], read) if place in reads else read
    return paging.page(
        sorted(reads, reverse=True), lambda place: place, lambda place: read_item(reads[place])
    )


def _aliases(context: RequestContext, search: AuditSearch) -> list[Alias]:
    environment = search.environment
    owners = {environment, *ancestors_ever(context.store, environment)} if environment else None
    sets: defaultdict[tuple[str, range], list[tuple[str, str]]] = defaultdict(list)
    for name, since, until in _other_names(context, search.filters, owners, for_reads=True):
        sets[name.variable, range(since, until)].append((name.environment, name.set))
    return [Alias(*key, places) for key, places in sets.items()]


def _joined(one: Read, other: Read) -> Read:
    """One answer may hold a value under two of its names."""
    origins = Origins({**one.origins.by_variable, **other.origins.by_variable})
    return replace(one, origins=origins, exceptions={**one.exceptions, **other.exceptions})


def _other_names(
    context: RequestContext, filters: AuditFilters, owners: Collection[str] | None, for_reads: bool
) -> list[NameSpan]:
    """Find where else the variable was kept, that the filters don't match anyway.

    Writes are followed back through renames and moves. Reads are followed forwards too, and those of a
    secret through its copies.
    """
    snapshot = context.snapshot
    names = [
        name
        for name in (StoredCatalogue(snapshot).stored_ever([filters.variable]) if filters.variable else ())
        if (owners is None or name.environment in owners) and filters.set in (None, name.set)
    ]
    if not (links := links_around(snapshot, names)):
        return []
    spans = linked_spans(links, names, later=for_reads)
    if for_reads:
        secrets = already_sensitive(snapshot, {name.environment for name in names}).intersection(names)
        spans |= linked_spans(links, secrets, copies=True)
    return [
        span
        for span in sorted(spans)
        if span.name.variable != filters.variable or filters.set not in (None, span.name.set)
    ]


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
    overrides = find_overrides(
        context.store.read_log.database, environment, paging.after(tuple[Word, Word, Word]), paging.needed
    )
    return paging.page(
        overrides,
        lambda override: (override.module, override.variable, override.actor),
        lambda override: override,
    )


def verify(context: RequestContext, earlier_head: str | None = None) -> Verification:
    context.actor.require(Permission.READ)
    result = verify_chain(context.store, earlier_head)
    if result.tampered is not None:
        detail = (
            f"Revision {result.tampered} is the first whose rows were changed, removed, added or reordered."
        )
        return Verification(False, result.link, result.tampered, detail)
    if earlier_head and result.found_at is None:
        detail = (
            "The chain is whole, but the given head is not in it: history was cut back or replaced since."
        )
        return Verification(False, result.link, result.revision, detail)
    return Verification(True, result.link, result.revision, "The chain is whole.", result.found_at)


def _reach(context: RequestContext, search: AuditSearch) -> Visibility | None:
    if search.environment:
        ancestors = _ancestors(context, search)
        # Of an ancestor that the caller may not read, it sees what was inherited, while it was.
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
