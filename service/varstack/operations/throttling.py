"""Slowing those whose sign-ins keep failing. Only a failure is ever looked at, so a good token passes."""

from varstack.caching import Cache
from varstack.model.refusals import Code, RefusalError
from varstack.pacing import Pace

FREE_FAILURES = 20
SECONDS_PER_FAILURE = 2
REMEMBERED_ADDRESSES = 10_000


class Throttle:
    """It counts for one process. Callers whose address is not known share one count."""

    def __init__(self) -> None:
        self._paces: Cache[str | None, Pace] = Cache(REMEMBERED_ADDRESSES)

    def answer(self, refusal: RefusalError, address: str | None) -> RefusalError:
        """Count a failed sign-in. Gives `refusal` itself, until there have been too many."""
        pace = self._paces.keep(address, Pace(FREE_FAILURES, SECONDS_PER_FAILURE))
        if pace.take_turn():
            return refusal
        return RefusalError(
            Code.TOO_MANY_ATTEMPTS, f"Too many sign-ins have failed, and so did this one. {refusal.detail}"
        )
