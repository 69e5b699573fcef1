"""Which environments must review a write."""

from collections.abc import Iterable, Sequence

from varstack.model.audit.events import Event
from varstack.model.environments.environment import Environment, EnvironmentSettings, Review
from varstack.model.names import LATEST, matches_text
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.variable_set import SetSettings

# They decide what a descendant gets, whether a missing value is an error, and who can inherit its secrets.
_HANDED_DOWN = ("inherits", "supplied", "heirs")


def handed_down(events: Iterable[Event]) -> set[str]:
    """The environments in which the events change something that descendants see."""
    return {event.environment for event in events if event.environment and is_handed_down(event)}


def is_handed_down(event: Event) -> bool:
    sides: Sequence[object] = (event.before, event.after)
    if event.set:
        return event.inheritable or any(isinstance(side, SetSettings) and side.inheritable for side in sides)
    return handed_down_settings(event.before) != handed_down_settings(event.after)


def handed_down_settings(side: object) -> dict[str, object]:
    """The settings of an environment that bear on its descendants. Anything else has the defaults."""
    settings = side if isinstance(side, EnvironmentSettings) else EnvironmentSettings()
    return {name: getattr(settings, name) for name in _HANDED_DOWN}


def exempts(review: Review, actor: str) -> bool:
    return any(matches_text(glob, actor) for glob in review.exempt)


def check_pins(environment: Environment) -> None:
    """Otherwise whoever uploads a version changes its values, with no review."""
    settings = environment.settings
    loose = sorted(module for module, version in settings.uses.items() if version == LATEST)
    if settings.review and loose:
        raise RefusalError(
            Code.PIN_REQUIRED,
            f'{environment.name} has review, so it may not use "{LATEST}" of {", ".join(loose)}. '
            "Pin a version, or an upload would change it unreviewed.",
        )
