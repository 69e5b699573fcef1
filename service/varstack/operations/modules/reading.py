"""Reading module versions and their declarations."""

from collections.abc import Sequence
from functools import partial

import msgspec

from varstack.model.access.grants import Permission
from varstack.model.modules.defaults import changed_secret_defaults
from varstack.model.names import EVERYTHING, LATEST, matches
from varstack.model.repositories.modules import module_keeper
from varstack.operations.context import RequestContext
from varstack.operations.paging import Number, Paging, Word
from varstack.operations.views.base import Page
from varstack.operations.views.modules import (
    DeclarationView,
    ModuleView,
    VersionSummary,
    VersionView,
    declaration_view,
    module_view,
    version_summary,
    version_view,
)
from varstack.operations.views.overview import DeclaredIn
from varstack.store.state import catalogue
from varstack.store.state.syncs import all_repositories


def list_modules(context: RequestContext, paging: Paging) -> Page[ModuleView]:
    context.actor.require(Permission.READ_MODULES)
    latest = catalogue.latest_versions(context.snapshot, paging.after(Word, ""))
    readable = (
        version for version in latest if context.actor.may(Permission.READ_MODULES, module=version.module)
    )
    keeper = partial(module_keeper, context.snapshot, all_repositories(context.store))
    return paging.page(
        readable, lambda version: version.module, lambda version: module_view(version, keeper(version.module))
    )


def get_module(context: RequestContext, module: str) -> ModuleView:
    context.actor.require(Permission.READ_MODULES, module=module)
    keeper = module_keeper(context.snapshot, all_repositories(context.store), module)
    return module_view(context.snapshot.require_module_version(module, LATEST), keeper)


def list_versions(context: RequestContext, module: str, paging: Paging) -> Page[VersionSummary]:
    """A module's versions, newest first."""
    get_module(context, module)
    versions = catalogue.versions_of(context.snapshot, module, paging.after(Number), paging.needed)
    return paging.page(versions, lambda version: version.stamp.revision, version_summary)


def get_version(context: RequestContext, module: str, version: str, since: str | None = None) -> VersionView:
    """A version, with its secret defaults compared to those of `since`, or else of the one before it."""
    context.actor.require(Permission.READ_MODULES, module=module)
    snapshot = context.snapshot
    module_version = snapshot.require_module_version(module, version)
    loaded = snapshot.module(module_version)
    view = version_view(module_version, loaded, snapshot.bundle(module_version).view(), context.limits)
    if not any(declared.concealed for declared in loaded.variables.values()):
        return view
    earlier = (
        [snapshot.require_module_version(module, since)]
        if since
        else catalogue.versions_of(snapshot, module, module_version.stamp.revision, 1)
    )
    changed = changed_secret_defaults(snapshot.module(earlier[0]), loaded) if earlier else []
    return msgspec.structs.replace(view, changed_secret_defaults=changed or None)


def child_declarations(context: RequestContext, module: str, version: str) -> dict[str, DeclarationView]:
    """The variables of a version's child modules, by address."""
    context.actor.require(Permission.READ_MODULES, module=module)
    loaded = context.snapshot.module(context.snapshot.require_module_version(module, version))
    return {
        child.address("var", name): declaration_view(declared, context.limits)
        for child in loaded.graph.children.values()
        for name, declared in child.folder.variables.items()
    }


def changed_files(context: RequestContext, module: str, before: str, after: str) -> list[str]:
    """The files that two versions don't have alike."""
    context.actor.require(Permission.READ_MODULES, module=module)
    snapshot = context.snapshot
    old, new = (
        snapshot.bundle(snapshot.require_module_version(module, side)).view() for side in (before, after)
    )
    return sorted(path for path in {*old, *new} if old.get(path) != new.get(path))


def declarations_for(
    context: RequestContext, environment: str, globs: Sequence[str]
) -> dict[str, DeclaredIn]:
    """By name, what the modules that a set with these globs serves declare.

    They are those that the environment or a descendant uses, at its pins. If it names none, they are all.
    The first to describe a name counts, or else the first to declare it.
    """
    context.actor.require(Permission.READ, environment)
    snapshot = context.snapshot
    latest = {version.module: version.version for version in catalogue.latest_versions(snapshot)}
    uses = snapshot.require_environment(environment).settings.uses or dict.fromkeys(latest, LATEST)
    for heir in snapshot.with_descendants([environment]):
        if context.actor.may(Permission.READ, heir.name):
            uses = {**heir.settings.uses, **uses}
    declared: dict[str, DeclaredIn] = {}
    for module in sorted(name for name in uses if matches(globs or EVERYTHING, name)):
        version = snapshot.require_module_version(module, uses[module])
        for name, declaration in snapshot.module(version).variables.items():
            if name not in declared or (
                declaration.description and not declared[name].declaration.description
            ):
                view = declaration_view(declaration, context.limits)
                declared[name] = DeclaredIn(module, version.version, version.version == latest[module], view)
    return declared
