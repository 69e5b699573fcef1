"""Changing one part of a value: RFC 6902's add, replace and remove, with every digit kept."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from varstack.engine.resolution.inputs import PatchOperation
from varstack.engine.suggestions import did_you_mean
from varstack.engine.values.json import Json
from varstack.model.sets.entries import WholeValue
from varstack.model.sets.paths import spell_path

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


@dataclass(frozen=True, slots=True)
class PatchStep:
    """One step of a patch. `path` has the keys and indexes, as text. Only a removal has no `content`."""

    operation: PatchOperation
    path: tuple[str, ...]
    content: WholeValue | None = None


class PatchError(Exception):
    """A step that can't be applied. It names keys, and quotes no value."""

    def __init__(self, path: str, fault: str, advice: str = "") -> None:
        super().__init__(f"{path} {fault}")
        self.path, self.advice = path, advice


def keys_of(pointer: str) -> tuple[str, ...]:
    """The keys of a JSON pointer, such as `/subnets/1`."""
    return tuple(key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:])


def pointer_of(keys: Sequence[str]) -> str:
    return "".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in keys)


def patched(name: str, data: Json, step: PatchStep, read_part: Callable[[Json], Json]) -> tuple[Json, Json]:
    """The data after the step, and the part that it brought. `data` is not changed, and shares what is left.

    `read_part` is given the part that it replaces.
    """
    brought: Json = None

    def new_part(replaced: Json) -> Json:
        nonlocal brought
        brought = read_part(replaced)
        return brought

    def within(part: Json, walked: Sequence[str | int]) -> Json:
        is_last = len(walked) + 1 == len(step.path)
        adds = is_last and step.operation is PatchOperation.ADD
        text, place = step.path[len(walked)], spell_path(name, walked)
        if isinstance(part, list):
            index, items = _index(part, text, place, adds), list(part)
            if adds:
                items.insert(index, new_part(part[-1] if part else None))
            elif is_last and step.operation is PatchOperation.REMOVE:
                del items[index]
            else:
                items[index] = new_part(part[index]) if is_last else within(part[index], [*walked, index])
            return items
        if not isinstance(part, dict):
            raise PatchError(place, "is neither a list nor a map, so it has no parts")
        if text not in part and not adds:
            raise PatchError(spell_path(name, [*walked, text]), "does not exist", did_you_mean(text, part))
        if is_last and step.operation is PatchOperation.REMOVE:
            return {key: member for key, member in part.items() if key != text}
        return {**part, text: new_part(part.get(text)) if is_last else within(part[text], [*walked, text])}

    if not step.path and step.operation is PatchOperation.REMOVE:
        raise PatchError(name, "cannot be removed whole by a patch", "Remove the entry.")
    result = within(data, []) if step.path else new_part(data)
    return result, brought


def _index(items: list[Json], text: str, place: str, adds: bool) -> int:
    if adds and text == "-":
        return len(items)
    if not _INDEX.fullmatch(text):
        raise PatchError(place, "is a list, so it needs an index, starting at 0")
    if int(text) >= len(items) + adds:
        advice = f"Its last index is {len(items) - 1}." if items else "The list is empty."
        raise PatchError(f"{place}[{text}]", "is past the end of the list", advice)
    return int(text)
