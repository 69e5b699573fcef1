"""A webhook, the events that it may want, and the tries to deliver one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum, auto

from varstack.model.names import EVERYTHING, matches

RETRY_FOR = timedelta(days=1)
_LONGEST_PAUSE_SECONDS = 60 * 60


class EventType(StrEnum):
    CHANGE_APPLIED = "change.applied"
    PROPOSAL_OPENED = "proposal.opened"
    PROPOSAL_CLOSED = "proposal.closed"
    RUN_FINISHED = "run.finished"


class Format(StrEnum):
    JSON = auto()
    SLACK = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Webhook:
    """A webhook's settings. Its `url` may be a secret. `console_url` is for links, failing a public one."""

    url: str = field(repr=False)
    secret: str = field(repr=False)
    console_url: str
    events: tuple[EventType, ...] = tuple(EventType)
    environments: tuple[str, ...] = EVERYTHING
    format: Format = Format.JSON
    ca_cert: str | None = None

    def watched(self, environments: Iterable[str]) -> list[str]:
        return [name for name in environments if matches(self.environments, name)]


@dataclass(frozen=True, slots=True)
class Delivery:
    """One try. `id` is the event's, as in the header `webhook-id`. `status` is the receiver's answer.

    `revision` is that of the change, the proposal or the run that the event tells of.

    Unless it is `ok`, `error` says why, and `next_at` is null once the event is given up.
    """

    id: str
    type: str
    attempt: int
    at: datetime
    milliseconds: int
    ok: bool
    status: int | None
    error: str | None
    next_at: datetime | None
    revision: int | None = None


def next_try(happened_at: datetime, tries: int, now: datetime, asked_seconds: float = 0) -> datetime | None:
    """When to try a delivery again. The pause doubles from a second to an hour, or is as asked."""
    if now - happened_at >= RETRY_FOR:
        return None
    pause = min(2 ** (tries - 1), _LONGEST_PAUSE_SECONDS)
    return now + timedelta(seconds=max(pause, min(asked_seconds, RETRY_FOR.total_seconds())))
