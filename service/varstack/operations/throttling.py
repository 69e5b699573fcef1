"""Rate limits on sign-ins that keep failing. Only failures count, so a good token always passes."""

from collections.abc import Iterator
from contextlib import contextmanager

from varstack.caching import Cache
from varstack.model.refusals import Code, RefusalError
from varstack.rate_limit import RateLimit

FREE_FAILURES = 20
SECONDS_PER_FAILURE = 2
REMEMBERED_ADDRESSES = 10_000


class Throttle:
    """One process's rate limits, by the client's address."""

    def __init__(self) -> None:
        self._failures: Cache[str | None, RateLimit] = Cache(REMEMBERED_ADDRESSES)

    @contextmanager
    def counting(self, address: str | None) -> Iterator[None]:
        """Count a sign-in that is refused within it."""
        try:
            yield
        except RefusalError as refusal:
            if refusal.code in (Code.UNAUTHORIZED, Code.FORBIDDEN):
                raise self.answer(refusal, address) from None
            raise

    def ration(self, asker: str) -> None:
        """Limit a request that is cheap to send but costs a row, or that guesses at a short code."""
        if not self._failures.setdefault(asker, RateLimit(FREE_FAILURES, SECONDS_PER_FAILURE)).take_turn():
            raise RefusalError(Code.TOO_MANY_ATTEMPTS, "There have been too many tries. Wait a moment.")

    def answer(self, refusal: RefusalError, address: str | None) -> RefusalError:
        """Count a failed sign-in. Gives `refusal` itself, until there have been too many."""
        allowed = self._failures.setdefault(address, RateLimit(FREE_FAILURES, SECONDS_PER_FAILURE))
        if allowed.take_turn():
            return refusal
        return RefusalError(
            Code.TOO_MANY_ATTEMPTS, f"Too many sign-ins have failed, and so did this one. {refusal.detail}"
        )
