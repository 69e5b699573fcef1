"""Which environments must review a write."""

from varstack.model.environments.environment import Environment, Review
from varstack.model.names import LATEST, matches_text
from varstack.model.refusals import Code, RefusalError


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
