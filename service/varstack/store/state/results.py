"""The cache of each pair's last result, which `/status` and a write's check share."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from varstack.model.dependencies import Fingerprint
from varstack.store.state.cache_view import CacheView, Namespace


class Result(NamedTuple):
    """Whether a pair is valid with this fingerprint. That stays true, however old the result is.

    `/status` adds its view, the view's size in bytes, and all else that the view shows as `extras`.
    `revision` is the last at which the view was known to hold.
    """

    fingerprint: Fingerprint
    valid: bool
    status: Any = None
    status_bytes: int = 0
    extras: Hashable = None
    revision: int = 0


_BY_MODULE = Namespace[dict[str, Result]]()


class ResultCache:
    """One request's access to the results. An environment's are cached together, as one item."""

    def __init__(self, cache: CacheView) -> None:
        self._cache = cache
        self._results: dict[str, dict[str, Result]] = {}
        self._weights: dict[str, int] = {}

    def get(self, environment: str, module: str) -> Result | None:
        if environment not in self._results:
            self._results[environment] = self._cache.last(_BY_MODULE, environment) or {}
        return self._results[environment].get(module)

    def put(self, environment: str, result: Result) -> None:
        module = result.fingerprint.version.module
        replaced, results = self.get(environment, module), self._results[environment]
        results[module] = result
        if growth := _weight(result) - (_weight(replaced) if replaced else 0):
            known = self._weights.get(environment)
            weight = sum(map(_weight, list(results.values()))) if known is None else known + growth
            self._weights[environment] = weight
            self._cache.put(_BY_MODULE, environment, results, weight)

    def last_valid(self, environment: str, module: str) -> Fingerprint | None:
        result = self.get(environment, module)
        return result.fingerprint if result and result.valid else None

    def put_valid(self, environment: str, fingerprint: Fingerprint) -> None:
        self.put(environment, Result(fingerprint, valid=True))


def _weight(result: Result) -> int:
    return result.fingerprint.weight() + result.status_bytes
