"""The lints of stored values, over all the environments that the caller may see."""

from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Permission
from varstack.model.lints.linting import lint_stored
from varstack.model.resolution.resolver import Resolver
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.views.base import Page
from varstack.operations.views.lints import ModuleLints, finding_views
from varstack.store.state.syncs import all_repositories


def lint(
    context: RequestContext, paging: Paging, environment: str | None = None, module: str | None = None
) -> Page[ModuleLints]:
    """The findings of each used module. `environment` narrows what is listed, not what is compared."""
    actor, snapshot = context.actor, context.snapshot
    actor.require(Permission.READ, environment, module)
    visible = [user for user in snapshot.all_environments() if actor.may(Permission.READ, user.name)]
    listed = [snapshot.require_environment(environment)] if environment else visible
    if module:
        snapshot.require_module_version(module, "latest")
    start = paging.after(Word, "")
    modules = {
        name for user in listed for name in user.settings.uses if name > start and module in (None, name)
    }
    snapshot.preload([user for user in visible if not modules.isdisjoint(user.settings.uses)])
    resolver, repositories = (
        Resolver(snapshot, Options(limits=context.limits)),
        all_repositories(context.store),
    )

    def view(name: str) -> ModuleLints:
        findings = lint_stored(resolver, name, visible, repositories.lint_settings(name))
        own = [finding for finding in findings if environment in (None, finding.environment)]
        return ModuleLints(name, finding_views(name, own))

    return paging.page(sorted(modules), str, view, lambda: resolver.effort > context.limits.check_steps)
