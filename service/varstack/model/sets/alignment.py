"""Following a part of a value through later edits, and undoing one edit among them."""

from collections.abc import Sequence
from typing import Any

from varstack.model.sets.paths import MISSING, is_same, matching_items


class UndoError(Exception):
    """The part that an edit changed has been changed again since."""


def follow(keys: Sequence[str], before: Any, after: Any) -> list[str] | None:
    """The keys in `after` of the part that has these in `before`. None if it is gone, or can't be told."""
    followed = []
    for key in keys:
        if isinstance(before, dict) and isinstance(after, dict) and key in before and key in after:
            before, after = before[key], after[key]
            followed.append(key)
        elif isinstance(before, list) and isinstance(after, list):
            old = next((index for index in range(len(before)) if str(index) == key), None)
            if old is None or (new := matching_items(before, after).get(old)) is None:
                return None
            before, after = before[old], after[new]
            followed.append(str(new))
        else:
            return None
    return followed


def undone(before: Any, after: Any, now: Any) -> Any:
    """`now` without the edit that made `after` from `before`. Raises UndoError."""
    if is_same(before, after) or is_same(before, now):
        return now
    if is_same(after, now):
        return before
    sides = (before, after, now)
    if all(isinstance(side, dict) for side in sides):
        members = {key: undone(*(side.get(key, MISSING) for side in sides)) for key in now | before}
        return {key: member for key, member in members.items() if member is not MISSING}
    if all(isinstance(side, list) for side in sides):
        return _undone_list(before, after, now)
    raise UndoError


def _undone_list(before: list[Any], after: list[Any], now: list[Any]) -> list[Any]:
    earlier, later = matching_items(after, before), matching_items(after, now)
    items = list(now)
    for index, item in enumerate(after):
        was = before[earlier[index]] if index in earlier else MISSING
        if index in later:
            items[later[index]] = undone(was, item, now[later[index]])
        elif not is_same(was, item):
            raise UndoError
    # An item that the edit removed comes back after the nearest one before it that is still there.
    places = {earlier[index]: later[index] for index in earlier.keys() & later.keys()}
    kept, place = set(earlier.values()), -1
    restored: dict[int, list[Any]] = {}
    for index, item in enumerate(before):
        place = places.get(index, place)
        if index not in kept:
            restored.setdefault(place, []).append(item)
    merged = restored.get(-1, [])
    for index, item in enumerate(items):
        merged += [item, *restored.get(index, ())]
    return [item for item in merged if item is not MISSING]
