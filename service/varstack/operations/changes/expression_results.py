"""What the expressions of a write would give, in each environment that they reach."""

from itertools import islice
from operator import attrgetter

from varstack.engine.resolution.inputs import ExprContent, Options
from varstack.model.access.grants import Permission
from varstack.model.resolution.resolver import Resolver
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.views.values import Redactor
from varstack.operations.views.writes import ExpressionResult

MOST_RESULTS = 50


def expression_results(write: PendingWrite) -> list[ExpressionResult]:
    """A result for each written expression and each environment, from the first module that reads the name.

    There is one more than `MOST_RESULTS` if some are left out.
    """
    resolver, redactor = (
        Resolver(write.draft, Options(limits=write.context.limits)),
        Redactor(write.context.limits),
    )
    written = [
        (write.draft.require_set(event.environment, event.set), change.variable)
        for event in write.events
        for change in event.changes
        if event.environment and event.set and change.after and isinstance(change.after.content, ExprContent)
    ]
    reached = (
        (holder, name, environment)
        for holder, name in written
        for environment in sorted(
            write.snapshot.with_descendants([holder.environment]), key=attrgetter("name")
        )
        if environment.settings.uses
        and (holder.settings.inheritable or environment.name == holder.environment)
        and write.actor.may(Permission.READ, environment.name)
    )
    results: list[ExpressionResult] = []
    for holder, name, environment in islice(reached, MOST_RESULTS + 1):
        modules = [
            module for module in sorted(environment.settings.uses) if holder.settings.applies_to(module)
        ]
        declaring = write.draft.modules_declaring([name])[name]
        for module in sorted(modules, key=lambda module: module not in declaring):
            if resolver.effort > write.context.limits.check_steps:
                return results
            resolution = resolver.resolve_pair(environment, module).baseline
            variable = resolution.variables.get(name) or resolution.intermediates.get(name)
            if shown := redactor.sourced(variable):
                wins = bool(
                    shown.source
                    and (shown.source.environment, shown.source.name) == (holder.environment, holder.name)
                )
                results.append(ExpressionResult(name, environment.name, module, shown, wins))
                break
    return results
