"""One module's final values across environments."""

import re

from flask import Response

from varstack.api.routes.overview import DiffQuery
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console.attempts import WriteAttempt
from varstack.console.formatting import is_given
from varstack.console.rendering import page
from varstack.console.routing import WHOLE, Pages
from varstack.model.access.grants import Permission
from varstack.model.environments.environment import Environment
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import RequestContext
from varstack.operations.environments.reading import readable_environments
from varstack.operations.modules.reading import list_modules
from varstack.operations.resolution import comparison
from varstack.operations.resolution.comparison import EnvironmentAt
from varstack.operations.views.overview import Comparison
from varstack.operations.views.paths import changed_paths
from varstack.operations.views.values import SourcedValue

pages = Pages()
MOST_SIDES = 12
_SIDES_AT_FIRST = 3
_STAGES = (
    ("pr", "preview", "sandbox", "sbox"),
    ("dev", "development"),
    ("test", "qa", "integration", "uat"),
    ("stg", "stage", "staging", "preprod", "nonprod"),
    ("prd", "prod", "production", "live"),
)
_UNKNOWN_STAGE = 2


class CompareQuery(Strict):
    module = fields.name()
    side = fields.sequence(DiffQuery().fields["before"])


@pages.view("/compare", CompareQuery)
def compare(context: RequestContext, module: str | None = None, side: tuple[str, ...] = ()) -> Response:
    """Each side is `name` or `name@revision`. With fewer than two, the module's first users fill in."""
    context.actor.require(Permission.READ)
    owners = readable_environments(context)
    known = [module.name for module in list_modules(context, WHOLE).items]
    module = module or next((name for name in known if _users(owners, name)), next(iter(known), None))
    barred = {owner.name for owner in owners if module and not owner.may_fetch(module)}
    chosen = [name for name in dict.fromkeys(side) if name not in barred]
    if module and len(chosen) < 2:
        chosen = _at_first(owners, module, chosen)
    sides = [EnvironmentAt.parse(text) for text in chosen]
    try:
        rows, tried = _rows(context, module, sides), WriteAttempt()
        facts = [comparison.side_facts(context, module, side) for side in sides] if module and rows else []
    except RefusalError as refusal:
        rows, facts, tried = [], [], WriteAttempt(refusal=refusal)
    present = [environment_at.environment for environment_at in sides if environment_at.revision is None]
    return page(
        "compare",
        tried.status,
        attempt=tried,
        module=module,
        modules=known,
        offered=list(
            dict.fromkeys(
                [*chosen, *sorted((owner.name for owner in owners if owner.name not in barred), key=_stage)]
            )
        ),
        chosen=chosen,
        barred=[name for name in dict.fromkeys(side) if name in barred],
        look_alike=_look_alike,
        changed_paths=changed_paths,
        sides=sides,
        facts=facts,
        present=present,
        direction=_direction(context, present),
        targets=[name for name in present if len(present) > 1 and context.actor.may(Permission.WRITE, name)],
        differing=[row for row in rows if row.differs],
        alike=[row for row in rows if not row.differs],
    )


def _at_first(owners: list[Environment], module: str, given: list[str]) -> list[str]:
    """In the order in which a change travels, and with production among them."""
    users = sorted(_users(owners, module), key=_stage)
    chosen = list(dict.fromkeys([*given, *users[-1:], *users[-2::-1]]))[:_SIDES_AT_FIRST]
    return sorted(chosen, key=_stage)


def _direction(context: RequestContext, names: list[str]) -> tuple[str | None, str | None]:
    """The source and the target to offer: towards the last stage, and none where the names don't tell."""
    stages = sorted(names, key=_stage)
    if len(stages) < 2 or _stage(stages[-1]) <= max(_stage(stages[-2]), _UNKNOWN_STAGE - 1):
        return None, None
    return (stages[-2], stages[-1]) if context.actor.may(Permission.WRITE, stages[-1]) else (None, None)


def _stage(name: str) -> int:
    words = set(re.split("[^a-z]+", name.lower()))
    return next((place for place, stage in enumerate(_STAGES) if words.intersection(stage)), _UNKNOWN_STAGE)


def _rows(context: RequestContext, module: str | None, sides: list[EnvironmentAt]) -> list[Comparison]:
    if len(sides) > MOST_SIDES:
        raise RefusalError(
            Code.INVALID_REQUEST, f"Choose at most {MOST_SIDES} environments, not {len(sides)}."
        )
    return comparison.compare(context, module, sides) if module and len(sides) > 1 else []


def _look_alike(one: SourcedValue | None, other: SourcedValue | None) -> bool:
    """Values that aren't shown are alike only if they have the same source."""
    return one == other or bool(one and other and is_given(one.value) and one.value == other.value)


def _users(owners: list[Environment], module: str) -> list[str]:
    return [owner.name for owner in owners if module in owner.settings.uses]
