"""The first page: every environment by every module, and what changed last."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from flask import Response, request

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console.formatting import first_problem, health
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import WHOLE, Pages
from varstack.model.access.grants import Permission
from varstack.model.audit.events import AuditFilters
from varstack.operations.audit.search import AuditSearch, list_writes
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import list_environments
from varstack.operations.modules.reading import list_modules
from varstack.operations.paging import Paging
from varstack.operations.resolution.affected import changed_since_fetch
from varstack.operations.resolution.statuses import status
from varstack.operations.views.base import Page
from varstack.operations.views.environments import EnvironmentView
from varstack.operations.views.overview import Status

pages = Pages()
_LATEST = Paging(limit=10)
_AMISS = ("warning", "broken")
_URGENCY = ("broken", "warning", "unchecked", "valid")
_CELLS_PER_PAGE = 1000
_MOST_ROWS = 100


class HomeQuery(Strict):
    q = fields.text()
    show = fields.word(_AMISS)
    cursor = fields.integer(strict=False)


class OpenQuery(Strict):
    environment = fields.name(required=True)
    module = fields.name(required=True)


@dataclass(frozen=True, slots=True)
class EnvironmentRow:
    """One environment's row. `states` is by module."""

    environment: EnvironmentView
    states: dict[str, str]

    @property
    def kinds(self) -> list[str]:
        return [state for state in _AMISS if state in self.states.values()]

    @property
    def urgency(self) -> int:
        """The lower, the sooner it needs attention."""
        return min(map(_URGENCY.index, set(self.states.values())))

    def matches(self, text: str, kind: str | None) -> bool:
        named = all(word in self.environment.name.lower() for word in text.lower().split())
        return named and (not kind or kind in self.kinds)


@pages.view("/", HomeQuery)
def home(context: RequestContext, q: str = "", show: str | None = None, cursor: int = 0) -> Response:
    if not context.actor.may(Permission.READ):
        return page("home_limited", actor=context.actor)
    owners = sorted(
        list_environments(context, WHOLE).items, key=lambda environment: _natural(environment.name)
    )
    listing = status(context, WHOLE)
    statuses = listing.items
    rows = {
        owner.name: EnvironmentRow(owner, dict.fromkeys(owner.uses, "unchecked"))
        for owner in owners
        if owner.uses
    }
    for cell in statuses:
        rows[cell.environment].states[cell.module] = health(cell.diagnostics)
    shown = list(rows.values())
    is_paged = _fitting(shown) < len(shown)
    rest = []
    if is_paged:
        rest = sorted((row for row in shown if row.matches(q, show)), key=lambda row: row.urgency)[cursor:]
        shown = rest[: _fitting(rest)]
    return page(
        "home",
        rows=Page(shown, str(cursor + len(shown)) if len(rest) > len(shown) else None),
        total=len(rows),
        any_shown=any(row.matches(q, show) for row in shown),
        is_paged=is_paged,
        others=[owner for owner in owners if not owner.uses],
        modules=sorted({module for row in shown for module in row.states}, key=_natural),
        counts=Counter(state for row in rows.values() for state in row.states.values()),
        problems=_problems(statuses),
        unfetched=changed_since_fetch(context, [row.environment.name for row in shown]),
        temporary={(status.environment, status.module) for status in statuses if status.temporary},
        ending=_ending(statuses),
        cut_short=listing.next is not None,
        uploaded=bool(statuses or list_modules(context, Paging(limit=1)).items),
        latest=list_writes(context, AuditSearch(AuditFilters()), _LATEST).items,
        origin=request.url_root.rstrip("/"),
        q=q,
        show=show,
    )


@pages.view("/open", OpenQuery)
def open_values(context: RequestContext, environment: str, module: str) -> Response:
    """For a form, which can't put its fields in a path."""
    return see_other(url("values", environment=environment, module=module))


def _fitting(rows: list[EnvironmentRow]) -> int:
    """How many of the first rows make a page: at least one."""
    cells = accumulate(len(row.states) for row in rows[:_MOST_ROWS])
    return max(1, sum(count <= _CELLS_PER_PAGE for count in cells))


def _problems(statuses: list[Status]) -> list[tuple[str, list[Status]]]:
    """Each first problem with the cells that have it, as one bad value may reach many. Errors first."""
    cells: dict[tuple[bool, str], list[Status]] = {}
    for cell in sorted(statuses, key=lambda cell: cell.valid):
        if problem := first_problem(cell.diagnostics):
            cells.setdefault((cell.valid, problem), []).append(cell)
    return [(problem, sharing) for (_, problem), sharing in cells.items()]


def _ending(statuses: list[Status]) -> list[tuple[Status, str, datetime]]:
    """Each environment's temporary values, soonest first, with one of the modules that get it."""
    temporary = {
        (status.environment, variable, at): status
        for status in statuses
        for variable, at in (status.temporary or {}).items()
    }
    return sorted(
        ((status, variable, at) for (_, variable, at), status in temporary.items()), key=lambda item: item[2]
    )


def _natural(name: str) -> list[str | int]:
    """Puts pr-9 before pr-10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", name))]
