"""Copying chosen values from one environment to another, on the server, so that secrets go too."""

from dataclasses import dataclass
from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.schemas import fields
from varstack.api.schemas.changes import ChangesBody
from varstack.api.schemas.fields import Strict
from varstack.console.attempts import PREVIEW, attempt, collision, onward
from varstack.console.editing.placing import candidate_sets
from varstack.console.forms import Form
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.engine.diagnostics import SourceKind
from varstack.model.access.grants import Permission
from varstack.model.refusals import Code, RefusalError
from varstack.operations.changes.many import apply_changes
from varstack.operations.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.resolution.comparison import EnvironmentAt, compare
from varstack.operations.sets.reading import own_sets
from varstack.operations.views.diagnostics import SourceView
from varstack.operations.views.values import SourcedValue
from varstack.operations.views.writes import Written

pages = Pages()


class PromotionQuery(Strict):
    module = fields.name(required=True)
    source = fields.name(required=True)
    target = fields.name(required=True)
    variable = fields.sequence(fields.variable())


@dataclass(frozen=True, slots=True)
class Move:
    """One variable's promotion. `into` is a set of the target environment."""

    variable: str
    new: SourcedValue | None
    old: SourcedValue | None
    into: str

    @property
    def origin(self) -> SourceView | None:
        """None if there is no entry to copy."""
        return _set_behind(self.new)

    @property
    def seen(self) -> str:
        """Changes if the entry on either side does."""
        return " ".join(str(found and found.revision) for found in (self.origin, _set_behind(self.old)))


@pages.form("/promote", PromotionQuery)
def promote(
    context: RequestContext,
    form: Form | None,
    module: str,
    source: str,
    target: str,
    variable: tuple[str, ...] = (),
) -> Response:
    context.actor.require(Permission.WRITE, target)
    own = own_sets(context, target)
    choices = candidate_sets(own, module)
    rows = compare(context, module, [EnvironmentAt(source), EnvironmentAt(target)])
    moves = [
        Move(row.variable, new, old, (form and form[f"into:{row.variable}"]) or _home(old, target, choices))
        for row in rows
        if row.variable in variable
        for new, old in [row.sides]
    ]

    def write(options: WriteOptions) -> Written[Any]:
        if source == target or not any(move.origin for move in moves):
            detail = (
                "There is nothing to copy. Choose two environments, and values that the first has in a set."
            )
            raise RefusalError(Code.INVALID_REQUEST, detail)
        if form and (
            moved := [move.variable for move in moves if form[f"seen:{move.variable}"] != move.seen]
        ):
            raise collision(f"{', '.join(moved)} changed since you looked. Look again, and then promote.")
        wanted = load(ChangesBody(), _body(moves, target))
        return apply_changes(context, wanted, options)

    shown = form or Form({**PREVIEW.fields, "message": f"Promote from {source}"})
    tried = attempt(shown, write)
    if tried.saved:
        return onward(tried, "compare", module=module, side=[source, target])
    return page(
        "promotion",
        tried.status if form else 200,
        attempt=tried,
        form=shown,
        module=module,
        source=source,
        target=target,
        moves=moves,
        choices=choices,
        existing={found.name for found in own},
    )


def _set_behind(value: SourcedValue | None) -> SourceView | None:
    return value.source if value and value.source and value.source.kind is SourceKind.SET else None


def _home(old: SourcedValue | None, target: str, choices: list[str]) -> str:
    """Where the target sets it now, if it does."""
    held = _set_behind(old)
    return held.name if held and held.name and held.environment == target else choices[0]


def _body(moves: list[Move], target: str) -> dict[str, Any]:
    sets: dict[str, Any] = {}
    for move in moves:
        if origin := move.origin:
            copy_of = {"environment": origin.environment, "set": origin.name, "variable": move.variable}
            patch = sets.setdefault(f"{target}/{move.into}", {"variables": {}})
            patch["variables"][move.variable] = {"copy_of": copy_of}
    return {"sets": sets}
