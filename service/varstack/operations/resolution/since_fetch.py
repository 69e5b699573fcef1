"""Which modules would get other values now than their last fetch did."""

from collections.abc import Collection

from varstack.model.access.grants import Permission
from varstack.operations.context import RequestContext
from varstack.operations.resolution.affected import Comparison
from varstack.store.read_log.search import last_fetches


def changed_since_fetch(context: RequestContext, environments: Collection[str]) -> set[tuple[str, str]]:
    """By environment and module. One that was never fetched is not among them. A costly answer ends early."""
    readable = [name for name in environments if context.actor.may(Permission.READ, name)]
    fetched = last_fetches(context.store.read_log.database, readable)
    uses = [
        (user, module)
        for user in context.snapshot.environments(readable).values()
        for module in user.settings.uses
        if (user.name, module) in fetched
    ]
    comparison = Comparison(context, uses, None)
    return {
        (user.name, module)
        for user, module in uses
        if not comparison.is_spent() and any(comparison.of(user, module))
    }
