"""The names that a filter's fields suggest."""

from collections.abc import Iterable

from varstack.model.access.grants import Permission
from varstack.operations.context import RequestContext
from varstack.operations.search import all_names

_MOST = 400


def filter_suggestions(context: RequestContext, actors: Iterable[str]) -> dict[str, list[str]]:
    """By field, the first names within the caller's grants. `actors` are those that the page shows."""
    names: dict[str, Iterable[str]] = {"actor": [context.actor.name, *actors]}
    if context.actor.may(Permission.READ):
        known = all_names(context)
        sets = (place.partition("/")[2] for place in known.sets)
        names |= {
            "environment": known.environments,
            "set": sets,
            "module": known.modules,
            "variable": known.variables,
        }
    return {field: sorted(set(choices))[:_MOST] for field, choices in names.items()}
