"""Creating, changing and deleting an environment."""

from dataclasses import replace
from functools import partial

from flask import Response

from varstack.api.parsing import load
from varstack.api.routing import PathNames
from varstack.api.schemas.environments import MOST_APPROVALS, EnvironmentPatch
from varstack.console.attempts import attempt, creating, onward
from varstack.console.confirming import Confirmation
from varstack.console.editing.environments import fields_of, patch_of, typed_fields
from varstack.console.editing.revisions import edits, fingerprint
from varstack.console.flashes import Flash
from varstack.console.forms import Form
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.engine.codes import POLICY_CODES
from varstack.model.access.grants import Permission
from varstack.model.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.environments import writing
from varstack.operations.environments.reading import get_environment, readable_environments
from varstack.operations.modules.reading import list_modules
from varstack.operations.sets.reading import own_sets
from varstack.operations.views.environments import EnvironmentView
from varstack.operations.views.writes import Written

pages = Pages()


@pages.form("/new-environment")
def new_environment(context: RequestContext, form: Form | None) -> Response:
    context.actor.require(Permission.WRITE)
    return _editor(context, form, None)


@pages.form("/environments/<environment>/settings")
def edit_environment(context: RequestContext, form: Form | None, environment: str) -> Response:
    context.actor.require(Permission.WRITE, environment)
    return _editor(context, form, get_environment(context, environment))


@pages.form("/environments/<environment>/delete")
def delete_environment(context: RequestContext, form: Form | None, environment: str) -> Response:
    context.actor.require(Permission.WRITE, environment)
    current = get_environment(context, environment)
    write = partial(writing.delete_environment, context, environment)
    return Confirmation("environment_delete", write, "home", {}, Flash.DELETED).answer(
        form, found=current, sets=own_sets(context, environment)
    )


def _editor(context: RequestContext, form: Form | None, current: EnvironmentView | None) -> Response:
    stored, changed = fields_of(current), edits(form["shown"], typed_fields(form)) if form else {}
    name = current.name if current else (form or Form())["name"].strip()

    def write(options: WriteOptions) -> Written[EnvironmentView]:
        load(PathNames(), {"name": name})
        change = replace(load(EnvironmentPatch(), patch_of(changed, stored)), whole=current is None)
        return writing.write_environment(context, name, change, options if current else creating(options))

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
        fields={**stored, **changed},
        shown=fingerprint(stored),
        modules=list_modules(context, WHOLE).items,
        others=[
            environment.name for environment in readable_environments(context) if environment.name != name
        ],
        most_approvals=MOST_APPROVALS,
        warning_codes=POLICY_CODES,
    )
