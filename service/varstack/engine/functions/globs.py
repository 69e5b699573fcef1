"""The patterns of `fileset`, rewritten as regular expressions so that none can take exponential time."""

import re

from varstack.engine.functions.pattern_syntax import PatternError

_COMPONENT = re.compile(r"(?:\\/|[^/])+")
_MEMBER = r"(\\.|[^\\\]-])(?:-(\\.|[^\\\]-]))?"
_MEMBERS = re.compile(_MEMBER, re.DOTALL)
_SIMPLE = rf"(?P<wild>[*?])|\[(?P<negated>\^?+)(?P<members>(?:{_MEMBER})++)\]|(?P<literal>\\.|[^\\\[{{])"
_TOKEN = re.compile(rf"{_SIMPLE}|\{{(?P<choices>(?:\\.|[^\\}}])*+)\}}", re.DOTALL)
_CHOICE = re.compile(r"(?:^|,)((?:\\.|[^\\,])*+)", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}
_NOTHING = r"[^\x00-\x{10ffff}]"


def glob_to_pattern(glob: str) -> str:
    """A pattern for the whole of a path. `**` alone between slashes stands for any number of folders.

    Raises PatternError.
    """
    *folders, last = _COMPONENT.findall(glob)
    parts = ["(?:[^/]+/)*" if folder == "**" else f"{_name(folder)}/" for folder in folders]
    return rf"(?s)\A{''.join(parts)}{'.+' if last == '**' else _name(last)}\z"


def _name(glob: str) -> str:
    parts = []
    position = 0
    while position < len(glob):
        if (token := _TOKEN.match(glob, position)) is None:
            raise PatternError("a [...], a {...} or a backslash is unfinished or malformed")
        position = token.end()
        if token["wild"]:
            parts.append(_WILDCARDS[token["wild"]])
        elif token["literal"]:
            parts.append(_literal(token["literal"][-1]))
        elif token["members"]:
            parts.append(_one_of(token["members"], negated=bool(token["negated"])))
        else:
            parts.append(f"(?:{'|'.join(map(_name, _CHOICE.findall(token['choices'])))})")
    return "".join(parts)


def _literal(character: str) -> str:
    return character if character.isalnum() else rf"\x{{{ord(character):x}}}"


def _one_of(members: str, *, negated: bool) -> str:
    spans = [(low[-1], (high or low)[-1]) for low, high in _MEMBERS.findall(members)]
    # No set matches the slash between two names, so each span is cut around it.
    halves = [half for low, high in spans for half in ((low, min(high, ".")), (max(low, "0"), high))]
    listed = "".join(f"{_literal(low)}-{_literal(high)}" for low, high in halves if low <= high)
    return f"[^/{listed}]" if negated else f"[{listed}]" if listed else _NOTHING
