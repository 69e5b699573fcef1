"""What other people changed while a form was open."""

from typing import cast

import msgspec
from flask import request

from varstack.console import cookies
from varstack.model.audit.events import AuditFilters
from varstack.model.changes.collisions import Collision
from varstack.model.refusals import RefusalError
from varstack.operations.audit.search import AuditSearch, list_writes
from varstack.operations.paging import Paging
from varstack.operations.views.audit import AuditItem

_MOST_PLACES = 10
_RECENT = Paging(limit=50)


def their_changes(refusal: RefusalError, seen: int | None) -> list[AuditItem]:
    """The writes since `seen` that a collision is with, newest first, with only the entries concerned."""
    context = cookies.current_context()
    assert context, "only a signed-in person sends a form"
    places: dict[tuple[str | None, str | None], list[Collision]] = {}
    collisions = cast("list[Collision]", refusal.members.get("collisions", []))
    for collision in collisions:
        places.setdefault((collision.environment, collision.set), []).append(collision)
    items = []
    for environment, set_name in list(places)[:_MOST_PLACES] or [(None, None)]:
        search = AuditSearch(AuditFilters(set=set_name), environment)
        for item in list_writes(context, search, _RECENT).items:
            if item.revision > (seen or 0) and (item.environment, item.set) == (environment, set_name):
                items += _concerned(item, places.get((environment, set_name), []))
    return sorted(items, key=lambda item: -item.revision)


def _concerned(item: AuditItem, collisions: list[Collision]) -> list[AuditItem]:
    """With no collisions, the form is that of an admin's record, which its address names."""
    if not collisions:
        return [item] if item.subject == (request.view_args or {}).get("name") else []
    names = {collision.variable for collision in collisions}
    if None in names:
        return [item]
    changes = [change for change in item.changes if change.variable in names]
    return [msgspec.structs.replace(item, changes=changes)] if changes else []
