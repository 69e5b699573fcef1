"""What the verdict on a module in an environment rests on. Where two bases are equal, so are the verdicts."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from varstack.model.environments.environment import Policy
from varstack.model.modules.versions import ModuleVersion
from varstack.model.sets.variable_set import SetOutline


class Values(NamedTuple):
    """All that decides which values a module is given."""

    sets: tuple[SetOutline, ...]
    allowances: tuple[Hashable, ...]
    workspace: str | None
    supplied: frozenset[str]


class Basis(NamedTuple):
    """It holds no value, and holds until a purge. A draft's may equal another draft's that differs."""

    version: ModuleVersion
    policy: Policy
    values: Values


def basis_bytes(basis: Basis) -> int:
    """About what keeping it takes. Other bases share its sets' outlines, so it counts a part of each."""
    return 250 + sum([20 + 4 * len(each.entries) for each in basis.values.sets])


class ChangedNames:
    """Tells which stored names differ between two bases. It compares each two sets once."""

    def __init__(self) -> None:
        self._known: dict[tuple[SetOutline | None, SetOutline | None], frozenset[str]] = {}

    def between(self, one: Basis, other: Basis) -> frozenset[str] | None:
        """None if something differs that may bear on any variable, such as the version."""
        if one[:2] != other[:2] or one.values[1:] != other.values[1:]:
            return None
        differing = _paired(one.values.sets, other.values.sets)
        if differing is None:
            return None
        names = [self.in_set(before, after) for before, after in differing]
        return names[0] if len(names) == 1 else frozenset().union(*names)

    def in_set(self, before: SetOutline | None, after: SetOutline | None) -> frozenset[str]:
        if (names := self._known.get((before, after))) is None:
            old, new = before.entries if before else {}, after.entries if after else {}
            if before and after and before.standing == after.standing:
                names = frozenset(name for name, _ in old.items() ^ new.items())
            else:
                names = frozenset([*old, *new])
            self._known[before, after] = names
        return names


def _paired(
    before: Sequence[SetOutline], after: Sequence[SetOutline]
) -> list[tuple[SetOutline | None, SetOutline | None]] | None:
    """The sets that differ, or None if those on both sides stand in another order."""
    old, new = {each.place: each for each in before}, {each.place: each for each in after}
    if [place for place in old if place in new] != [place for place in new if place in old]:
        return None
    return [(old.get(place), new.get(place)) for place in old | new if old.get(place) is not new.get(place)]
