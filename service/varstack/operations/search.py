"""Finding variables, environments, modules and sets by a part of their names."""

from collections.abc import Iterable

from varstack.engine.suggestions import nearest
from varstack.model.access.grants import Permission
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import readable_environments
from varstack.operations.views.base import View
from varstack.store.state import catalogue


class Names(View, frozen=True):
    """Names of each kind. A set is `environment/name`."""

    variables: list[str]
    environments: list[str]
    modules: list[str]
    sets: list[str]


def all_names(context: RequestContext) -> Names:
    """All names within the actor's grants."""
    snapshot, actor = context.snapshot, context.actor
    environments = [environment.name for environment in readable_environments(context)]
    return Names(
        catalogue.variable_names(snapshot, environments),
        environments,
        [
            version.module
            for version in catalogue.latest_versions(snapshot)
            if actor.may(Permission.READ_MODULES, module=version.module)
        ],
        catalogue.set_names(snapshot, environments),
    )


def search(context: RequestContext, text: str) -> Names:
    """The names that have every word, shortest first. With none at all, the nearest of each kind."""
    known, words = all_names(context), text.lower().split()
    kinds = (known.variables, known.environments, known.modules, known.sets)
    matches = [_having(words, names) for names in kinds]
    if words and not any(matches):
        matches = [[match] if (match := nearest(text.strip(), names)) else [] for names in kinds]
    return Names(*matches)


def _having(words: list[str], names: Iterable[str]) -> list[str]:
    matches = (name for name in names if words and all(word in name.lower() for word in words))
    return sorted(matches, key=lambda name: (len(name), name))
