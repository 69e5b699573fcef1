"""Renaming a variable in every set that applies to a module."""

from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.routes.promotions import RenameBody
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console.attempts import attempt, onward
from varstack.console.forms import Form
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.model.access.grants import Permission
from varstack.model.changes.options import WriteOptions
from varstack.model.names import LATEST
from varstack.operations.context import RequestContext
from varstack.operations.modules.reading import get_version, list_versions
from varstack.operations.sets import renaming
from varstack.operations.views.writes import Written

pages = Pages()


class RenameQuery(Strict):
    old = fields.variable(load_default="")


@pages.form("/modules/<module>/rename", RenameQuery)
def rename(context: RequestContext, form: Form | None, module: str, old: str) -> Response:
    context.actor.require(Permission.WRITE)
    typed, latest = form or Form({"from": old}), get_version(context, module, LATEST)

    def write(options: WriteOptions) -> Written[Any]:
        given = {name: text for name in ("from", "to", "version") if (text := typed[name].strip())}
        return renaming.rename(context, load(RenameBody(), {"module": module, **given}), options)

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "variable", variable=typed["to"].strip())
    versions = [version_summary.version for version_summary in list_versions(context, module, WHOLE).items]
    return page("rename", tried.status, attempt=tried, form=typed, latest=latest, versions=versions)
