"""Modules: their versions, their declarations as documentation, and what changed between two."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from flask import Response

from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery
from varstack.api.schemas.fields import Strict
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.model.access.grants import Permission
from varstack.model.names import LATEST
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import readable_environments
from varstack.operations.modules.reading import (
    changed_files,
    child_declarations,
    get_version,
    list_modules,
    list_versions,
)
from varstack.operations.paging import Paging
from varstack.operations.views.base import fields_of
from varstack.operations.views.modules import DeclarationView

pages = Pages()


class VersionQuery(PageQuery):
    version = fields.version(load_default=LATEST)


class ChangesQuery(Strict):
    version = fields.version(load_default=LATEST)
    since = fields.version()


@dataclass(frozen=True, slots=True)
class Revised:
    """A variable that two versions declare differently, or that only one declares."""

    name: str
    before: DeclarationView | None
    after: DeclarationView | None
    secret_default_changed: bool

    @property
    def sides(self) -> list[dict[str, object]]:
        """Without their places in the files: a block that only moved is the same."""
        sides = [_comparable(side) if side else {} for side in (self.before, self.after)]
        if self.secret_default_changed:
            sides[0]["default"], sides[1]["default"] = "(a secret)", "(another secret)"
        return sides

    @property
    def needs_a_value(self) -> bool:
        return bool(self.after and self.after.required and not (self.before and self.before.required))


def _comparable(declared: DeclarationView) -> dict[str, object]:
    inner = {
        f"default of {path}": "(a secret)" if shown.redacted else shown.value
        for path, shown in (declared.attribute_defaults or {}).items()
    }
    rules = "\n".join(
        f"validation {{\n  condition     = {rule.condition}\n  error_message = {rule.error_message}\n}}"
        for rule in declared.validations
    )
    return {
        **fields_of(declared),
        "range": None,
        "attribute_defaults": None,
        "validations": rules or "none",
        **inner,
    }


@pages.view("/modules", PageQuery)
def module_list(context: RequestContext, paging: Paging) -> Response:
    return page("modules", found=list_modules(context, paging), users=_users(context))


@pages.view("/modules/<module>", VersionQuery)
def module(context: RequestContext, module: str, version: str, paging: Paging) -> Response:
    """`paging` is for the list of versions."""
    return page(
        "module",
        found=get_version(context, module, version),
        versions=list_versions(context, module, paging),
        users=_users(context).get(module, {}),
    )


@pages.view("/modules/<module>/changes", ChangesQuery)
def module_changes(context: RequestContext, module: str, version: str, since: str | None = None) -> Response:
    """By default, since the version that was uploaded just before."""
    after = get_version(context, module, version, since)
    versions = list_versions(context, module, WHOLE).items
    since = since or next(
        (
            version_summary.version
            for version_summary in versions
            if version_summary.revision < after.revision
        ),
        None,
    )
    before = get_version(context, module, since) if since else None
    revised, in_children, files = [], [], []
    if before:
        revised = _revised(before.variables, after.variables, after.changed_secret_defaults or ())
        old, new = (child_declarations(context, module, side.version) for side in (before, after))
        in_children = [pair for pair in _revised(old, new, ()) if pair.before and pair.after]
        files = changed_files(context, module, before.version, after.version)
    shown = {"revised": revised, "in_children": in_children, "files": files}
    return page("module_changes", before=before, found=after, versions=versions, **shown)


def _revised(
    before: Mapping[str, DeclarationView], after: Mapping[str, DeclarationView], secrets: Collection[str]
) -> list[Revised]:
    pairs = (
        Revised(name, before.get(name), after.get(name), name in secrets)
        for name in sorted({*before, *after})
    )
    return [pair for pair in pairs if pair.sides[0] != pair.sides[1]]


def _users(context: RequestContext) -> dict[str, dict[str, str]]:
    """By module, the pin of each readable environment that uses it."""
    users: dict[str, dict[str, str]] = {}
    for owner in readable_environments(context) if context.actor.may(Permission.READ) else ():
        for name, pin in owner.settings.uses.items():
            users.setdefault(name, {})[owner.name] = pin
    return users
