"""A variable's name with a path into its value, as in `subnets[1].cidr` or `tags["a/b"]`."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import click

from varstack.cli.api_types import PatchStepBody

_STEP = r"""\.(?P<key>[^\W\d][\w-]*)|\[(?P<index>[0-9]+|\+)\]|\[(?P<quoted>"(?:[^"\\]|\\.)*")\]"""
_TARGET = re.compile(rf"(?P<name>[^.\[=]*)(?P<steps>(?:{_STEP})*)")
_APPEND = "+"


@dataclass(frozen=True, slots=True)
class ValuePath:
    """A path into a value.

    `pointer` is empty for the whole, and `is_index` says that it ends at an existing element.
    """

    name: str
    pointer: str = ""
    is_index: bool = False

    def setting(self, content: Mapping[str, object]) -> PatchStepBody:
        """The patch step that puts this content at the path."""
        return cast(
            PatchStepBody, {"op": "replace" if self.is_index else "add", "path": self.pointer, **content}
        )

    def removal(self) -> PatchStepBody:
        return {"op": "remove", "path": self.pointer}


def split_target(word: str) -> tuple[ValuePath, str | None]:
    """Split an argument into its path and the text after its `=`, if it has one.

    No message quotes the argument.
    """
    target = _TARGET.match(word)
    assert target, "an empty name matches too"
    rest = word[target.end() :]
    steps = list(re.finditer(_STEP, target["steps"]))
    try:
        if rest[:1] not in ("", "="):
            raise ValueError
        keys = [step["key"] or json.loads(step["quoted"] or '""') or step["index"] or "" for step in steps]
    except ValueError:
        raise click.UsageError(
            'A path looks like NAME.KEY, NAME[1], NAME["a key"], or NAME[+] for a new last element.'
        ) from None
    last = steps[-1]["index"] if steps else None
    keys = ["-" if step["index"] == _APPEND else key for step, key in zip(steps, keys, strict=True)]
    pointer = "".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in keys)
    return ValuePath(target["name"], pointer, last not in (None, _APPEND)), rest[1:] if rest else None
