"""Slowing those whose sign-ins keep failing. Only a failure is ever looked at, so a good token passes."""

from varstack.caching import Cache
from varstack.model.refusals import Code, RefusalError
from varstack.rate_limit import RateLimit

FREE_FAILURES = 20
SECONDS_PER_FAILURE = 2
REMEMBERED_ADDRESSES = 10_000


class Throttle:
    """It counts by address, for one process."""

    def __init__(self) -> None:
        self._failures: Cache[str | None, RateLimit] = Cache(REMEMBERED_ADDRESSES)

    def answer(self, refusal: RefusalError, address: str | None) -> RefusalError:
        """Count a failed sign-in. Gives `refusal` itself, until there have been too many."""
        allowed = self._failures.keep(address, RateLimit(FREE_FAILURES, SECONDS_PER_FAILURE))
        if allowed.take_turn():
            return refusal
        return RefusalError(
            Code.TOO_MANY_ATTEMPTS, f"Too many sign-ins have failed, and so did this one. {refusal.detail}"
        )
