"""The parts of a large value: how a path is spelt, and which parts two values differ in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeAlias

import msgspec
from msgspec import UNSET, UnsetType

from varstack.engine.syntax.names import is_name
from varstack.engine.values.json import Json

Part: TypeAlias = "Json | UnsetType"
# Python's `1 == True` would hide a change.
_encode = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


@dataclass(frozen=True, slots=True)
class PartChange:
    """A side is UNSET where there was no such part."""

    path: str
    before: Part
    after: Part


def spell_path(name: str, keys: Sequence[str | int]) -> str:
    """Such as `subnets[1].tags["a/b"]`."""
    return name + "".join(
        f".{key}" if isinstance(key, str) and is_name(key) else f"[{_encode(key).decode()}]" for key in keys
    )


def changed_parts(path: str, before: Part, after: Part) -> Iterator[PartChange]:
    if before is not UNSET and after is not UNSET and _encode(before) == _encode(after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changed_parts(spell_path(path, [key]), before.get(key, UNSET), after.get(key, UNSET))
    elif isinstance(before, list) and isinstance(after, list):
        # What ends both is passed over, so that an insertion doesn't seem to change all that follows.
        old, new = list(before), list(after)
        while old and new and _encode(old[-1]) == _encode(new[-1]):
            del old[-1], new[-1]
        for index, sides in enumerate(zip_longest(old, new, fillvalue=UNSET)):
            yield from changed_parts(f"{path}[{index}]", *sides)
    else:
        yield PartChange(path, before, after)
