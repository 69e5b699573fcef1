"""The parts of a large value: how a path is spelt, and which parts two values differ in.

The command line uses this module too, so it imports only pure Python.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import accumulate, takewhile, zip_longest
from typing import Any

from varstack.model.exact_json import dumps

# It stands for the side of a change on which there is no such part.
MISSING: Any = object()

_NAME_KEYS = ("name", "Name", "id", "key")
_LONGEST_NAME = 80
# Aligning lists can take cubic time. Once a value's steps are spent, items are compared by position.
_STEPS_PER_ITEM = 300
_MOST_STEPS = 2_000_000


@dataclass(frozen=True, slots=True)
class PartChange:
    """A change to one part of a value. An index is the item's new one, or its old one if it was removed.

    `label` is the path with each object's name beside its index, such as `rules[50 "web"].port`.
    """

    path: str
    label: str
    before: Any
    after: Any


def spell_path(name: str, keys: Sequence[str | int]) -> str:
    """Spell a path such as `subnets[1].tags["a/b"]`."""
    return name + "".join(f".{key}" if _is_attribute(key) else f"[{dumps(key)}]" for key in keys)


def changed_parts(name: str, before: Any, after: Any) -> Iterator[PartChange]:
    """Give the smallest parts in which two values differ. The items of lists are aligned first."""
    return _Comparison().changes(name, name, before, after)


def is_same(one: Any, other: Any) -> bool:
    # Python's `1 == True` alone would hide a change.
    return bool(one == other) and _text(one) == _text(other)


def matching_items(before: list[Any], after: list[Any]) -> dict[int, int]:
    """The new index of each item that is surely still there, by its old one.

    Such an item is unchanged, has kept its name, or is an object that has kept most of its members.
    """
    name_key = _name_key(before, after)
    pairs = _Comparison().aligned(before, after, name_key)
    matches = {old: new for old, new in pairs if old is not None and new is not None}
    if name_key:
        indexes = {item[name_key]: index for index, item in enumerate(after)}
        names = (item[name_key] for item in before)
        return matches | {old: indexes[name] for old, name in enumerate(names) if name in indexes}
    return {
        old: new
        for old, new in matches.items()
        if is_same(item := before[old], after[new])
        or (isinstance(item, dict) and 2 * _shared_members(item, after[new]) > len(item))
    }


class _Comparison:
    """A comparison of two values, with one budget for all the lists in them."""

    def __init__(self) -> None:
        self._spent = 0
        self._allowed = 0

    def afford(self, steps: int) -> bool:
        """Take the steps from the budget, if it has that many left."""
        fits = self._spent + steps <= self._allowed
        self._spent += steps if fits else 0
        return fits

    def changes(self, path: str, label: str, before: Any, after: Any) -> Iterator[PartChange]:
        if is_same(before, after):
            return
        if isinstance(before, dict) and isinstance(after, dict):
            for key in before | after:
                step = spell_path("", [key])
                yield from self.changes(
                    path + step, label + step, before.get(key, MISSING), after.get(key, MISSING)
                )
        elif isinstance(before, list) and isinstance(after, list):
            yield from self._list_changes(path, label, before, after)
        else:
            yield PartChange(path, label, before, after)

    def _list_changes(
        self, path: str, label: str, before: list[Any], after: list[Any]
    ) -> Iterator[PartChange]:
        name_key = _name_key(before, after)
        for old_index, new_index in self.aligned(before, after, name_key):
            old = MISSING if old_index is None else before[old_index]
            new = MISSING if new_index is None else after[new_index]
            index, item = (old_index, old) if new is MISSING else (new_index, new)
            yield from self.changes(f"{path}[{index}]", f"{label}[{index}{_name(item, name_key)}]", old, new)

    def aligned(
        self, before: list[Any], after: list[Any], name_key: str | None
    ) -> Iterator[tuple[int | None, int | None]]:
        """Pair the indexes of the items that correspond. None is the side that lacks the item."""
        self._allowed = min(self._allowed + _STEPS_PER_ITEM * (len(before) + len(after)), _MOST_STEPS)
        old_keys, new_keys = (
            [item[name_key] if name_key else _text(item) for item in items] for items in (before, after)
        )
        for tag, old_start, old_end, new_start, new_end in _Matcher(old_keys, new_keys, self).get_opcodes():
            old, new = range(old_start, old_end), range(new_start, new_end)
            if tag != "replace":
                yield from zip_longest(old, new)
            elif name_key:
                yield from _renamed(before, old, after, new, name_key)
            elif len(old) > len(new):
                yield from self._most_alike(before, old, after, new)
            else:
                yield from ((one, other) for other, one in self._most_alike(after, new, before, old))

    def _most_alike(
        self, items: list[Any], longer: range, others: list[Any], shorter: range
    ) -> Iterator[tuple[int, int | None]]:
        """Pair each of the shorter run, in order, with the item of the longer that shares most members."""
        start = longer.start
        for done, other in enumerate(shorter):
            candidates = range(start, longer.stop - (len(shorter) - done) + 1)
            wanted, best = others[other], start
            if (
                len(candidates) > 1
                and isinstance(wanted, dict)
                and self.afford(len(candidates) * len(wanted))
            ):
                shared = [_shared_members(wanted, items[index]) for index in candidates]
                best += shared.index(max(shared))
            yield from ((index, None) for index in range(start, best))
            yield best, other
            start = best + 1
        yield from ((index, None) for index in range(start, longer.stop))


class _Matcher(SequenceMatcher):  # type: ignore[type-arg]
    """This is difflib's matcher, charged to a budget before each search."""

    def __init__(self, before: list[str], after: list[str], comparison: _Comparison) -> None:
        super().__init__(None, before, after, autojunk=False)
        self._before, self._after, self._comparison = before, after, comparison
        self._costs = [0, *accumulate(map(Counter(after).__getitem__, before))]

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        old, new = range(len(self._before))[alo:ahi], range(len(self._after))[blo:bhi]
        # What both begin or end with needs no search, so one insertion aligns in a list of any length.
        if size := self._run(old, new):
            return Match(alo, blo, size)
        if size := self._run(old[::-1], new[::-1]):
            return Match(old.stop - size, new.stop - size, size)
        if self._comparison.afford(len(old) + self._costs[old.stop] - self._costs[alo]):
            return super().find_longest_match(alo, ahi, blo, bhi)
        return Match(alo, blo, 0)

    def _run(self, old: range, new: range) -> int:
        equal = (self._before[one] == self._after[other] for one, other in zip(old, new, strict=False))
        return sum(takewhile(bool, equal))


def _renamed(
    before: list[Any], old: range, after: list[Any], new: range, name_key: str
) -> Iterator[tuple[int | None, int | None]]:
    """Objects with different names are one only if nothing else differs."""
    for one, other in zip_longest(old, new):
        if one is None or other is None or before[one] | {name_key: ""} == after[other] | {name_key: ""}:
            yield one, other
        else:
            yield from ((one, None), (None, other))


def _name_key(before: list[Any], after: list[Any]) -> str | None:
    """Find the member whose text tells the objects of each list apart, if there is one."""
    items = [*before, *after]
    if not all(isinstance(item, dict) for item in items):
        return None
    suffixed = [key for key in items[0] if key.endswith("_name")][: len(_NAME_KEYS)]
    for key in (*_NAME_KEYS, *suffixed):
        if all(_is_name(item.get(key)) for item in items) and all(
            len({item[key] for item in side}) == len(side) for side in (before, after)
        ):
            return key
    return None


def _name(item: Any, name_key: str | None) -> str:
    """Spell an object's name for its label. A name that others share still helps a reader."""
    names = (item.get(key) for key in (name_key, *_NAME_KEYS)) if isinstance(item, dict) else ()
    return next((f" {dumps(name)}" for name in names if _is_name(name)), "")


def _is_name(member: Any) -> bool:
    return isinstance(member, str) and len(member) <= _LONGEST_NAME


def _shared_members(wanted: dict[str, Any], item: Any) -> int:
    return (
        sum(item.get(key, MISSING) == part for key, part in wanted.items()) if isinstance(item, dict) else 0
    )


def _is_attribute(key: str | int) -> bool:
    return isinstance(key, str) and not key.startswith("-") and key.replace("-", "_").isidentifier()


_text = json.JSONEncoder(sort_keys=True, default=str).encode
