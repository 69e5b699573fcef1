"""Finding the name that was probably meant."""

import difflib
import itertools
from collections.abc import Iterable

# Comparing is quadratic in a name's length and linear in the candidates, so both are bounded.
_LONGEST_NAME = 100
_MOST_CANDIDATES = 1000


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate most like `name`, if any is like enough. Case does not count."""
    if len(name) > _LONGEST_NAME:
        return None
    by_lower_case = {
        candidate.lower(): candidate
        for candidate in itertools.islice(candidates, _MOST_CANDIDATES)
        if len(candidate) <= _LONGEST_NAME
    }
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A sentence that suggests the nearest candidate, or "" if none is near."""
    match = nearest(name, candidates)
    return "" if match is None else f'Did you mean "{match}"?'
