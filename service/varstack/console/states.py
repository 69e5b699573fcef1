"""The one word that a page gives for a module in an environment."""

from collections.abc import Collection, Iterable

from varstack.console.formatting import health
from varstack.model.runs.run import PendingReason
from varstack.operations.views.overview import Status

# The most urgent first.
STATES = ("broken", "failed", "waiting", "pending", "warning", "unchecked", "valid", "applied")
MEANINGS = {
    "broken": "Its values have an error, so it can't be fetched.",
    "failed": "Its last apply failed.",
    "waiting": "It reads an output that is not published yet.",
    "pending": "It needs an apply.",
    "warning": "Its values are valid, with a warning.",
    "unchecked": "It is not checked yet.",
    "valid": "Its values are valid. No apply is on record in this environment.",
    "applied": "Its values are valid, and they are the ones that were applied.",
}


def states_of(statuses: Collection[Status]) -> dict[tuple[str, str], str]:
    """By environment and module. Where nothing has ever been applied, no module counts as pending."""
    applying = {status.environment for status in statuses if status.reason is not PendingReason.NEVER_APPLIED}
    return {
        (status.environment, status.module): _state(status, status.environment in applying)
        for status in statuses
    }


def most_urgent(states: Iterable[str]) -> int:
    return min(map(STATES.index, set(states)))


def _state(status: Status, records_runs: bool) -> str:
    validity = health(status.diagnostics) if status.diagnostics else "valid"
    if validity == "broken":
        return validity
    if status.reason is PendingReason.FAILED:
        return "failed"
    if status.waiting_for:
        return "waiting"
    if status.reason and records_runs:
        return "pending"
    return "applied" if validity == "valid" and not status.reason else validity
