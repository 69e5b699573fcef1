"""Patterns such as `{environment}/{module}.tfvars`, which tell from a file's path where its values go."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from varstack.cli.failures import CommandError

PLACEHOLDERS = ("environment", "module", "set")
_TOKENS = re.compile(r"(\{[^{}/]*\}|\*\*/|\*|\?)")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}
_SKIPPED_FOLDERS = (".git", ".terraform", ".terragrunt-cache")


class Pattern:
    """A placeholder, `*` and `?` stay within one folder's or file's name. `**/` is any folders, or none."""

    def __init__(self, text: str) -> None:
        self.text = text
        tokens = _TOKENS.split(text.removeprefix("./"))
        self.placeholders = {token[1:-1] for token in tokens[1::2] if token not in _WILDCARDS}
        if not self.placeholders <= {*PLACEHOLDERS} or re.search("[{}]", "".join(tokens[::2])):
            detail = "It may have {environment}, {module}, {set}, *, ? and **/."
            raise CommandError("invalid_pattern", f"the pattern {text} has an unknown placeholder", detail)
        self._readings = [
            re.compile("".join(_translate(tokens, laziness)), re.DOTALL) for laziness in ("", "?")
        ]

    def fits(self, path: str) -> bool:
        return bool(self._readings[0].fullmatch(path))

    def match(self, path: str) -> dict[str, str] | None:
        """What stands in each placeholder. Raises CommandError if the path can be read in two ways."""
        longest, shortest = (reading.fullmatch(path) for reading in self._readings)
        if not (longest and shortest):
            return None
        one, other = longest.groupdict(), shortest.groupdict()
        if unsure := next((name for name in one if one[name] != other[name]), None):
            detail = (
                f'Its {unsure} could be "{one[unsure]}" or "{other[unsure]}". Spell out more of the pattern.'
            )
            raise CommandError("ambiguous_path", f"{path} fits the pattern in more than one way", detail)
        return one


def _translate(tokens: list[str], laziness: str) -> Iterator[str]:
    seen = set()
    for index, token in enumerate(tokens):
        if index % 2 == 0:
            yield re.escape(token)
        elif token in _WILDCARDS:
            yield _WILDCARDS[token] + ("" if token == "?" else laziness)
        else:
            yield f"(?P={token[1:-1]})" if token in seen else f"(?P<{token[1:-1]}>[^/]+{laziness})"
            seen.add(token)


def walk(folder: Path, above: frozenset[str] = frozenset()) -> Iterator[Path]:
    """Every file beneath the folder, in order. Links are followed, but never round in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif path.name not in _SKIPPED_FOLDERS:
            yield from walk(path, above | {real})
