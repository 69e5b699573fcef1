"""Rolling a set or one variable back, and purging a value."""

from functools import partial
from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import PurgeBody
from varstack.console.attempts import attempt, onward
from varstack.console.confirming import Confirmation
from varstack.console.flashes import Flash
from varstack.console.forms import ON, Form
from varstack.console.pages.sets import ONE, set_if_any
from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import Purge
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.entries import StoredName
from varstack.operations.context import RequestContext
from varstack.operations.sets import history
from varstack.operations.sets.reading import purgeable_names
from varstack.operations.views.sets import SetView
from varstack.operations.views.writes import Written

pages = Pages()


class RollbackQuery(Strict):
    revision = fields.integer(strict=False, required=True)
    variable = fields.variable()


class UndoQuery(Strict):
    revision = fields.integer(least=1, strict=False, required=True)
    variable = fields.variable(required=True)


@pages.form(f"{ONE}/rollback", RollbackQuery)
def roll_back(
    context: RequestContext,
    form: Form | None,
    environment: str,
    set: str,
    revision: int,
    variable: str | None = None,
) -> Response:
    """The current secrets stay, unless the set is gone or a secret is the very variable that is asked for."""
    context.actor.require(Permission.WRITE, environment)
    current, target = (set_if_any(context, environment, set, at) for at in (None, revision))
    has_choice = bool(current and not variable) and any(
        entry.sensitive for side in (current, target) if side for entry in side.variables.values()
    )
    keeps_secrets = has_choice and not (form and form["old_secrets"])
    wanted = history.Rollback(revision, (variable,) if variable else None, keeps_secrets, skip_purged=True)
    write = partial(history.roll_back, context, environment, set, wanted)
    secrets = [
        name
        for name in sorted(
            {*current.variables, *target.variables} if current and target and keeps_secrets else ()
        )
        if len({_written_at(side, name) for side in (current, target)}) > 1
        and any(
            side and name in side.variables and side.variables[name].sensitive for side in (current, target)
        )
    ]
    names = {"environment": environment, "set": set}
    return Confirmation("set_rollback", write, "variable_set", names).answer(
        form, **names, revision=revision, variable=variable, has_choice=has_choice, kept_secrets=secrets
    )


def _written_at(variable_set: SetView | None, name: str) -> int | None:
    return variable_set.variables[name].revision if variable_set and name in variable_set.variables else None


@pages.form(f"{ONE}/undo", UndoQuery)
def undo(
    context: RequestContext, form: Form | None, environment: str, set: str, revision: int, variable: str
) -> Response:
    """Undoes what one revision did to one entry."""
    write = partial(history.undo_change, context, StoredName(environment, set, variable), revision)
    context.actor.require(Permission.WRITE, environment)
    names = {"environment": environment, "set": set}
    return Confirmation("set_undo", write, "variable_set", names).answer(
        form, **names, revision=revision, variable=variable
    )


@pages.form(f"{ONE}/purge")
def purge(context: RequestContext, form: Form | None, environment: str, set: str) -> Response:
    context.actor.require(Permission.ADMINISTER)
    typed = form or Form({"keep_current": ON})

    def write(options: WriteOptions) -> Written[Any]:
        if not typed.keys_of("purge"):
            raise RefusalError(Code.INVALID_REQUEST, "Tick the variables to purge.")
        variables = load(PurgeBody(), {"variables": typed.keys_of("purge")})["variables"]
        return history.purge(
            context, Purge(environment, set, variables, bool(typed["keep_current"])), options
        )

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "set_changes", Flash.PURGED, environment=environment, set=set)
    names = sorted(purgeable_names(context, environment, set))
    return page(
        "set_purge", tried.status, attempt=tried, form=typed, environment=environment, set=set, names=names
    )
