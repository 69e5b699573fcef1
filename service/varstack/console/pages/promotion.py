"""Promoting a module's final values from one environment to another."""

from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.routes.promotions import PromotionBody
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console.attempts import PREVIEW, attempt, base_revision, collision, onward
from varstack.console.forms import ON, Form
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.model.access.grants import Permission
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import RequestContext
from varstack.operations.promotion import promoting
from varstack.operations.resolution.comparison import EnvironmentAt, compare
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
        seen = (
            compare(context, module, [EnvironmentAt(name, base_revision(typed)) for name in (source, target)])
            if form
            else rows
        )
        if moved := [row.variable for row in rows if row.variable in chosen and row not in seen]:
            raise collision(f"{', '.join(moved)} changed since you looked.")
        body = {"from": source, "to": target, "module": module, "variables": chosen}
        return promoting.promote(context, load(PromotionBody(), body), options)

    tried = attempt(typed, write)
    if tried.saved:
        return onward(tried, "compare", module=module, side=[source, target])
    offered = [row for row in rows if row.differs or row.variable in chosen]
    shown = {"module": module, "source": source, "target": target, "rows": offered}
    return page("promotion", tried.status if form else 200, attempt=tried, form=typed, **shown)
