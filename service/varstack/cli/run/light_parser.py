"""A configuration file's arguments as plain words. `run` needs no more, and so starts without the engine."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_CODE = re.compile(
    r"(?P<blank>[ \t\r\ufeff]+|(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z))"
    r"|<<-?(?P<marker>[\w-]+)\r?\n(?:[^\n]*\n)*?[ \t]*(?P=marker)(?=[ \t\r]*(?:\n|\Z))"
    r'|"[^"\\$%\n]*"|[\w.-]+|[=!<>]=|.',
    re.DOTALL,
)
_QUOTED = re.compile(r'(?:\\.|\$\$\{|%%\{|(?![$%]\{)[^"])*("|[$%]\{|\Z)', re.DOTALL)
_REFERENCE = re.compile(r"(?<![\w.-])(?:var|local)\.[\w-]+")
_LABELS = {"variable": 1, "module": 1, "provider": 1, "locals": 0, "terraform": 0}


class Argument(NamedTuple):
    """`block` is the type and the labels of the top-level block. One with no `text` stands for a block."""

    block: tuple[str, ...]
    name: str = ""
    text: str = ""

    @property
    def references(self) -> list[str]:
        """Such as `var.size`."""
        return _REFERENCE.findall(self.text)


def parse_arguments(name: str, data: bytes) -> list[Argument]:
    """Of a file that is not valid it gives what it can: Terraform will say what is wrong."""
    text = data.decode(errors="replace")
    if not name.endswith(".json"):
        return list(_native(text))
    try:
        members = _members(json.loads(text, object_pairs_hook=_Object))
        return [item for kind, part in members if kind in _LABELS for item in _json((kind,), part)]
    except (ValueError, RecursionError):
        return []


def _native(text: str) -> Iterator[Argument]:
    """An argument of a nested block is named by its path, as in `backend.s3.key`."""
    blocks: list[tuple[str, ...]] = []
    line: list[str] = []
    depth = 0
    for word in (*_words(text), "\n"):
        if depth == 0 and word == "{" and line[1:2] != ["="]:
            blocks.append(tuple(item.strip('"') for item in line))
            yield Argument(blocks[0], ".".join(part for block in blocks[1:] for part in block))
            line = []
        elif depth == 0 and word in "\n}":
            if blocks and line[1:2] == ["="]:
                name = ".".join([*(part for block in blocks[1:] for part in block), line[0]])
                yield Argument(blocks[0], name, " ".join(line[2:]))
            blocks, line = blocks[: -1 if word == "}" else None], []
        else:
            depth = max(depth + (word in "{[(") - (word in "}])"), 0)
            line.append(word)


def _words(text: str) -> Iterator[str]:
    """Without comments. Of a template there are only its interpolations, item in parentheses."""
    position, in_template = 0, list[bool]()
    while token := _CODE.match(text, position):
        word, position = token[0], token.end()
        resumes = word == "}" and in_template and in_template.pop()
        if word == '"' or resumes:
            yield from [")"] if resumes else []
            if (rest := _QUOTED.match(text, position)) is None:
                return
            position = rest.end()
            if rest[1].endswith("{"):
                in_template.append(True)
                yield "("
        elif not token["blank"]:
            in_template += [False] * (word == "{")
            yield word


class _Object(list[tuple[str, Any]]):
    """Its keys may repeat."""


def _members(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, _Object):
        return [(key, part) for key, part in value if key != "//"]
    return [item for part in value for item in _members(part)] if isinstance(value, list) else []


def _json(block: tuple[str, ...], value: Any) -> Iterator[Argument]:
    if len(block) <= _LABELS[block[0]]:
        yield from (item for label, part in _members(value) for item in _json((*block, label), part))
    else:
        yield Argument(block)
        yield from (Argument(block, name, json.dumps(part)) for name, part in _members(value))
