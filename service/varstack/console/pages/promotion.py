"""Promoting a module's final values from one environment to another."""

from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.routes.promotions import PromotionBody
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console.attempts import PREVIEW, attempt, onward
from varstack.console.forms import ON, Form
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.model.access.grants import Permission
from varstack.model.changes.collisions import Collision
from varstack.model.changes.options import WriteOptions, collided
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import RequestContext
from varstack.operations.promotion import promoting
from varstack.operations.resolution.comparison import EnvironmentAt, compare, side_facts
from varstack.operations.views.overview import Comparison
from varstack.operations.views.writes import Written

pages = Pages()


class PromotionQuery(Strict):
    module = fields.name(required=True)
    source = fields.name(required=True)
    target = fields.name(required=True)
    variable = fields.sequence(fields.variable())


@pages.form("/promote", PromotionQuery)
def promote(
    context: RequestContext,
    form: Form | None,
    module: str,
    source: str,
    target: str,
    variable: tuple[str, ...] = (),
) -> Response:
    """It offers all that differs. What is promoted is what was shown: a change of that since is
    a collision.
    """
    context.actor.require(Permission.WRITE, target)
    typed = form or Form({**PREVIEW.fields, **{f"promote:{name}": ON for name in variable}})
    chosen = typed.keys_of("promote")
    rows = compare(context, module, [EnvironmentAt(source), EnvironmentAt(target)])

    def write(options: WriteOptions) -> Written[Any]:
        if not chosen:
            raise RefusalError(Code.INVALID_REQUEST, "Nothing is ticked. Tick the values to promote.")
        if options.based_on is not None:
            seen = compare(
                context, module, [EnvironmentAt(name, options.based_on) for name in (source, target)]
            )
            if moved := _moved([row for row in seen if row.variable in chosen], rows):
                raise collided(moved, options.based_on)
        body = {"from": source, "to": target, "module": module, "variables": chosen}
        return promoting.promote(context, load(PromotionBody(), body), options)

    tried = attempt(typed, write)
    if tried.saved:
        return onward(tried, "compare", module=module, side=[source, target])
    offered = [row for row in rows if row.differs or row.variable in chosen]
    shown: dict[str, object] = {"module": module, "source": source, "target": target, "rows": offered}
    shown["facts"] = [side_facts(context, module, EnvironmentAt(name)) for name in (source, target)]
    return page("promotion", tried.status if form else 200, attempt=tried, form=typed, **shown)


def _moved(seen: list[Comparison], now: list[Comparison]) -> list[Collision]:
    """The entries, on either side, through which a final value is no longer as it was seen."""
    present = {row.variable: row.sides for row in now}
    moved = []
    for row in seen:
        for old, new in zip(row.sides, present.get(row.variable, (None, None)), strict=True):
            sources = (side.source for side in (new, old) if side and old != new)
            if source := next((source for source in sources if source and source.environment), None):
                actor = source.actor if new and source is new.source else None
                moved.append(Collision(source.environment or "", source.name, row.variable, actor=actor))
    return moved
