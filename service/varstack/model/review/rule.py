"""What an environment's `review` setting means: who is exempt, and that versions must be pinned."""

from varstack.model.environments.environment import Environment, Review
from varstack.model.names import LATEST, matches_text
from varstack.model.refusals import Code, RefusalError


def exempts(review: Review, actor: str) -> bool:
    return any(matches_text(glob, actor) for glob in review.exempt)


def check_pins(environment: Environment) -> None:
    """Refuse `latest` under review, or whoever uploads a version would change the values unreviewed."""
    settings = environment.settings
    loose = sorted(module for module, version in settings.uses.items() if version == LATEST)
    if settings.review and loose:
        raise RefusalError(
            Code.PIN_REQUIRED,
            f'{environment.name} has review, so it may not use "{LATEST}" of {", ".join(loose)}. '
            "Pin a version, or an upload would change it unreviewed.",
        )
