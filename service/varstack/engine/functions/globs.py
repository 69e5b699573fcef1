"""The patterns of `fileset`, rewritten as regular expressions so that none can take exponential time."""

import re
from dataclasses import dataclass

_COMPONENT = re.compile(r"(?:\\/|[^/])++")
_MEMBER = r"(\\.|[^\\\]-])(?:-(\\.|[^\\\]-]))?"
_MEMBERS = re.compile(_MEMBER, re.DOTALL)
_SIMPLE = rf"(?P<wild>[*?])|\[(?P<negated>\^?+)(?P<members>(?:{_MEMBER})++)\]|(?P<literal>\\.|[^\\\[{{])"
_TOKEN = re.compile(rf"{_SIMPLE}|\{{(?P<choices>(?:\\.|[^\\}}])*+)\}}", re.DOTALL)
_CHOICE = re.compile(r"(?:^|,)((?:\\.|[^\\,])*+)", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}
_NOTHING = r"[^\x00-\x{10ffff}]"


@dataclass(frozen=True, slots=True)
class Glob:
    """A compiled glob. `pattern` matches the whole of each path that it selects.

    Terraform notices that a glob is malformed only if a name leads up to the fault, and else selects
    nothing. So the pattern of a malformed glob matches the paths that do.
    """

    pattern: str
    malformed: bool


def read_glob(text: str) -> Glob:
    """Compile a glob. `**` alone between slashes stands for any number of folders."""
    components = _COMPONENT.findall(text)
    pattern = [r"(?s)\A"]
    for count, component in enumerate(components, start=1):
        is_last = count == len(components)
        if component == "**":
            pattern.append(".+" if is_last else "(?:[^/]+/)*")
            continue
        parts, malformed = _name(component)
        if malformed:
            return Glob(_NOTHING if _WILDCARDS["*"] in parts else "".join([*pattern, *parts, "[^/]"]), True)
        pattern += [*parts, "" if is_last else "/"]
    return Glob("".join([*pattern, r"\z"]), False)


def _name(glob: str) -> tuple[list[str], bool]:
    """The parts of the pattern for one name, and whether they stop short at a fault."""
    parts: list[str] = []
    position = 0
    while token := _TOKEN.match(glob, position):
        if token["wild"]:
            parts.append(_WILDCARDS[token["wild"]])
        elif token["literal"]:
            parts.append(_literal(token["literal"][-1]))
        elif token["members"]:
            parts.append(_one_of(token["members"], negated=bool(token["negated"])))
        else:
            choices = [_name(choice) for choice in _CHOICE.findall(token["choices"])]
            if any(malformed for _, malformed in choices):
                break
            parts.append(f"(?:{'|'.join(''.join(choice) for choice, _ in choices)})")
        position = token.end()
    return parts, position < len(glob)


def _literal(character: str) -> str:
    return character if character.isalnum() else rf"\x{{{ord(character):x}}}"


def _one_of(members: str, *, negated: bool) -> str:
    spans = [(low[-1], (high or low)[-1]) for low, high in _MEMBERS.findall(members)]
    # No set matches the slash between two names, so each span is cut around it.
    halves = [half for low, high in spans for half in ((low, min(high, ".")), (max(low, "0"), high))]
    listed = "".join(f"{_literal(low)}-{_literal(high)}" for low, high in halves if low <= high)
    return f"[^/{listed}]" if negated else f"[{listed}]" if listed else _NOTHING
