"""Creating, changing and deleting an environment."""

from functools import partial

from flask import Response

from varstack.api.parsing import load
from varstack.api.routing import PathNames
from varstack.api.schemas.environments import EnvironmentBody
from varstack.console.attempts import Attempt, attempt, expecting, laid_over, onward
from varstack.console.confirming import Confirmation
from varstack.console.editing.environments import body_of, fields_of, typed_fields
from varstack.console.editing.revisions import base_revision, edits
from varstack.console.formatting import differences
from varstack.console.forms import Form
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.model.grants import Permission
from varstack.model.judging import WARNING_CODES
from varstack.operations import environments, modules, surroundings
from varstack.operations.context import Call
from varstack.operations.views.environments import EnvironmentView
from varstack.operations.views.writes import Written
from varstack.operations.writing import WriteOptions

pages = Pages()


@pages.form("/new-environment")
def new_environment(call: Call, form: Form | None) -> Response:
    call.actor.require(Permission.WRITE)
    return _editor(call, form, None, None)


@pages.form("/environments/<environment>/settings")
def edit_environment(call: Call, form: Form | None, environment: str) -> Response:
    call.actor.require(Permission.WRITE, environment)
    current = environments.get_environment(call, environment)
    base = environments.get_environment(call, environment, base_revision(form)) if form else current
    return _editor(call, form, base, current)


@pages.form("/environments/<environment>/delete")
def delete_environment(call: Call, form: Form | None, environment: str) -> Response:
    call.actor.require(Permission.WRITE, environment)
    current = environments.get_environment(call, environment)
    write = partial(environments.delete_environment, call, environment)
    return Confirmation("environment_delete", current.revision, write, "home", {}).answer(
        form, found=current, sets=surroundings.own_sets(call, environment)
    )


def _editor(
    call: Call, form: Form | None, base: EnvironmentView | None, current: EnvironmentView | None
) -> Response:
    """Only the fields that differ from `base` are laid over `current`."""
    fields = {**fields_of(current), **(edits(fields_of(base), typed_fields(form)) if form else {})}
    name = current.name if current else (form or Form())["name"].strip()

    def write(options: WriteOptions) -> Written[EnvironmentView]:
        load(PathNames(), {"name": name})
        settings = load(EnvironmentBody(), body_of(fields))
        guarded = expecting(options, base.revision if base else None)
        return environments.put_environment(call, name, settings, guarded)

    if base and current and base.revision != current.revision:
        tried = Attempt(refusal=laid_over("these settings", current.actor, current.revision))
    else:
        tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "environment", environment=name)
    return page(
        "environment_editor",
        tried.status,
        attempt=tried,
        form=form or Form(),
        name=name,
        current=current,
        fields=fields,
        theirs=differences(body_of(fields_of(base)), body_of(fields_of(current))),
        modules=modules.list_modules(call, WHOLE).items,
        others=[found.name for found in environments.readable_environments(call) if found.name != name],
        warning_codes=WARNING_CODES,
    )
