"""Asking who changed, and who read, what."""

import gc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from varstack.model.events import Filters
from varstack.model.grants import Permission
from varstack.model.reads import Override
from varstack.operations.context import Call
from varstack.operations.paging import Number, Paging, Word
from varstack.operations.views.audit import AuditItem, ReadItem, Verification, audit_item, read_item
from varstack.operations.views.base import Page
from varstack.store.audit_search import Reach
from varstack.store.audit_trail import find_events
from varstack.store.history import ancestors_ever, environments_ever
from varstack.store.read_history import find_overrides, find_reads
from varstack.store.verification import verify_chain

T = TypeVar("T")
EXPORT_PAGE = 200


@dataclass(frozen=True, slots=True)
class Search:
    """`inherited` adds the ancestors that `environment` has, or once had."""

    filters: Filters
    environment: str | None = None
    inherited: bool = False


def list_writes(call: Call, search: Search, paging: Paging) -> Page[AuditItem]:
    """Newest first."""
    call.actor.require(Permission.READ, search.environment)
    before = paging.after(tuple[Number, Number])
    found = find_events(call.snapshot, search.filters, _reach(call, search), before, paging.needed)
    return paging.page(found, lambda record: (record.revision, record.position), audit_item)


def list_reads(call: Call, search: Search, paging: Paging) -> Page[ReadItem]:
    """Newest first."""
    call.actor.require(Permission.READ, search.environment)
    environments = None
    if search.environment:
        environments = _readable(call, [search.environment, *_ancestors(call, search)])
    elif not call.actor.may_everywhere(Permission.READ):
        environments = _readable(call, environments_ever(call.store))
    before = paging.after(tuple[Number, Number])
    found = find_reads(call.store.read_log.database, search.filters, environments, before, paging.needed)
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


def list_overrides(call: Call, environment: str, paging: Paging) -> Page[Override]:
    call.actor.require(Permission.READ, environment)
    call.snapshot.require_environment(environment)
    found = find_overrides(
        call.store.read_log.database, environment, paging.after(tuple[Word, Word, Word]), paging.needed
    )
    return paging.page(
        found,
        lambda override: (override.module, override.variable, override.actor),
        lambda override: override,
    )


def verify(call: Call, earlier_head: str | None = None) -> Verification:
    call.actor.require(Permission.READ)
    verdict = verify_chain(call.store, earlier_head)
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


def _reach(call: Call, search: Search) -> Reach | None:
    if search.environment:
        ancestors = _ancestors(call, search)
        # Of an ancestor that the caller may not read, it sees what was handed down, while it was.
        own = _readable(call, [name for name, until in ancestors.items() if until > call.head.revision])
        return Reach(
            [search.environment, *own], {name: until for name, until in ancestors.items() if name not in own}
        )
    if call.actor.may(Permission.ADMINISTER):
        return None
    return Reach(_readable(call, environments_ever(call.store)), uploads=True)


def _ancestors(call: Call, search: Search) -> dict[str, int]:
    return ancestors_ever(call.store, search.environment) if search.inherited and search.environment else {}


def _readable(call: Call, environments: list[str]) -> list[str]:
    return [name for name in environments if call.actor.may(Permission.READ, name)]
