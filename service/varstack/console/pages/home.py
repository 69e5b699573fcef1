"""The first page: every environment by every module, and what changed last."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from flask import Response, request

from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console.formatting import first_problem
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import WHOLE, Pages
from varstack.console.states import STATES, most_urgent, states_of
from varstack.console.wording import reason_words
from varstack.model.access.grants import Permission
from varstack.operations.audit.search import latest_writes
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import list_environments
from varstack.operations.modules.reading import list_modules
from varstack.operations.paging import Paging
from varstack.operations.resolution.statuses import status
from varstack.operations.review.again import stale_proposals_of_caller
from varstack.operations.runs.pending import with_applies
from varstack.operations.views.base import Page
from varstack.operations.views.environments import EnvironmentView
from varstack.operations.views.overview import Status

pages = Pages()
_LATEST = 8
_CELLS_PER_PAGE = 800
_MOST_ROWS = 100
# With more modules than this, each row lists its own.
_MOST_COLUMNS = 14


class HomeQuery(Strict):
    q = fields.text()
    module = fields.text()
    show = fields.word(STATES)
    cursor = fields.integer(strict=False)


class OpenQuery(Strict):
    environment = fields.name(required=True)
    module = fields.name(required=True)


@dataclass(frozen=True, slots=True)
class EnvironmentRow:
    """One environment's row. `states` is by module."""

    environment: EnvironmentView
    states: dict[str, str]


@pages.view("/", HomeQuery)
def home(
    context: RequestContext, q: str = "", module: str = "", show: str | None = None, cursor: int = 0
) -> Response:
    if not context.actor.may(Permission.READ):
        return page("home_limited", actor=context.actor)
    owners = sorted(list_environments(context, WHOLE).items, key=lambda owner: _natural(owner.name))
    listing = with_applies(context, status(context, WHOLE))
    states = states_of(listing.items)
    known = {name for owner in owners for name in owner.uses}
    wanted = {module} if module in known else {name for name in known if _has_words(name, module)}
    rows = [
        EnvironmentRow(owner, cells)
        for owner in owners
        if _has_words(owner.name, q)
        and (
            cells := {
                name: states.get((owner.name, name), "unchecked") for name in owner.uses if name in wanted
            }
        )
    ]
    counts = Counter(state for row in rows for state in row.states.values())
    names = {row.environment.name for row in rows}
    statuses = [item for item in listing.items if item.environment in names and item.module in wanted]
    rows = [row for row in rows if show is None or show in row.states.values()]
    is_paged = _fitting(rows) < len(rows)
    rest = sorted(rows, key=lambda row: most_urgent(row.states.values()))[cursor:] if is_paged else rows
    shown = rest[: _fitting(rest)]
    modules = sorted({name for row in shown for name in row.states}, key=_natural)
    return page(
        "home",
        rows=Page(shown, str(cursor + len(shown)) if len(rest) > len(shown) else None),
        matching=len(rows),
        is_paged=is_paged,
        others=[owner for owner in owners if not owner.uses],
        modules=modules,
        as_matrix=len(modules) <= _MOST_COLUMNS,
        known=sorted(known, key=_natural),
        counts={state: counts[state] for state in STATES if counts[state] or state == show},
        problems=_problems(statuses, states),
        stale=stale_proposals_of_caller(context),
        temporary={(item.environment, item.module) for item in statuses if item.temporary},
        ending=_ending(statuses),
        cut_short=listing.next is not None,
        uploaded=bool(listing.items or list_modules(context, Paging(limit=1)).items),
        latest=latest_writes(context, _LATEST),
        origin=request.url_root.rstrip("/"),
        q=q,
        module=module,
        show=show,
    )


@pages.view("/open", OpenQuery)
def open_values(context: RequestContext, environment: str, module: str) -> Response:
    """For a form, which can't put its fields in a path."""
    return see_other(url("values", environment=environment, module=module))


def _has_words(name: str, text: str) -> bool:
    return all(word in name.lower() for word in text.lower().split())


def _fitting(rows: list[EnvironmentRow]) -> int:
    """How many of the first rows make a page: at least one."""
    cells = accumulate(len(row.states) for row in rows[:_MOST_ROWS])
    return max(1, sum(count <= _CELLS_PER_PAGE for count in cells))


def _problems(
    statuses: list[Status], states: dict[tuple[str, str], str]
) -> list[tuple[str, str, list[Status]]]:
    """Each first problem, with its state and the pairs that have it, as one bad value may reach many."""
    pairs: dict[tuple[str, str], list[Status]] = {}
    for item in statuses:
        if states[item.environment, item.module] == "failed":
            pairs.setdefault(("failed", reason_words("failed")), []).append(item)
        if item.diagnostics and (problem := first_problem(item.diagnostics)):
            pairs.setdefault(("warning" if item.valid else "broken", problem), []).append(item)
    return [(*key, pairs[key]) for key in sorted(pairs, key=lambda key: STATES.index(key[0]))]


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
