"""Making, extending and ending a temporary value."""

from datetime import UTC, datetime, timedelta
from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.routes.placing import ValuesBody
from varstack.console.attempts import attempt, onward
from varstack.console.editing.entries import Syntax, entry_patch, invalid_row
from varstack.console.formatting import local_time
from varstack.console.forms import ON, Form
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.model.access.grants import Permission
from varstack.model.changes.collisions import Collision
from varstack.model.changes.options import WriteOptions, collided
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.temporary import TEMPORARY_SET
from varstack.operations.context import RequestContext
from varstack.operations.modules.reading import declarations_for
from varstack.operations.resolution.status_report import status_report
from varstack.operations.sets.placing import write_values
from varstack.operations.views.writes import Written

pages = Pages()
_AT_FIRST = timedelta(hours=2)


@pages.form("/environments/<environment>/modules/<module>/temporary/<variable>")
def temporary_value(
    context: RequestContext, form: Form | None, environment: str, module: str, variable: str
) -> Response:
    """With one in force, an empty field keeps its value. The form names the set that `held` it.

    So if it has ended meanwhile, that is a collision, though the write would go to no entry that changed.
    """
    context.actor.require(Permission.WRITE, environment)
    report, _ = status_report(context, environment, module, None, None)
    if variable not in report.variables:
        raise RefusalError(Code.NOT_FOUND, f"{module} declares no variable {variable}.")
    current = report.variables[variable]
    source = current.source
    ends = source.expires_at if source and source.environment == environment else None
    held = source.name if source and ends else ""
    first_end = ends or (datetime.now(UTC) + _AT_FIRST).replace(second=0, microsecond=0)
    typed = form or Form({"syntax": Syntax.DECLARED, "expires_at": local_time(first_end), "alone": ON})

    def write(options: WriteOptions) -> Written[Any]:
        if options.based_on is not None and typed["held"] != held:
            raise collided(
                [Collision(environment, typed["held"] or held, variable, deleted=not held)], options.based_on
            )
        entry: dict[str, Any] | None = None
        if not typed["end"]:
            if not typed["expires_at"]:
                raise invalid_row(variable, "has no end", "Choose when it ends.")
            if not (typed["text"] or ends):
                raise invalid_row(variable, "has no value", "Type the one that is to hold until then.")
            declaration = declarations_for(context, environment, [module])[variable].declaration
            content = {"syntax": typed["syntax"], "text": typed["text"]} if typed["text"] else {}
            entry = entry_patch(variable, content, declaration, current.sensitive, context.limits)
            is_kept = local_time(typed["expires_at"]) == local_time(ends)
            entry = {
                **(entry or {}),
                "expires_at": ends.isoformat() if is_kept and ends else typed["expires_at"],
            }
        scope = {"module": module} if typed["alone"] else {}
        body = {"variables": {variable: entry}, "set": TEMPORARY_SET, **scope}
        return write_values(context, environment, load(ValuesBody(), body), options)

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "values", environment=environment, module=module, q=variable)
    shown = {
        "environment": environment,
        "module": module,
        "variable": variable,
        "current": current,
        "held": held,
    }
    return page("temporary", tried.status, attempt=tried, form=typed, **shown)
