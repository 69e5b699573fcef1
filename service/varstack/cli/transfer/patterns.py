"""Patterns such as `{environment}/{module}.tfvars`, which tell from a file's path where its values go."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from varstack.cli.failures import CommandError

PLACEHOLDERS = ("environment", "module", "set")
_TOKENS = re.compile(r"(\{[^{}/]*\}|\*\*/|\*|\?)")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}
SKIPPED_FOLDERS = (".git", ".terraform", ".terragrunt-cache", ".terragrunt-stack")


class PathPattern:
    """A pattern for paths. A placeholder, `*` and `?` stay within one name. `**/` is any folders, or none.

    A placeholder for which there are `names` matches only those.
    """

    def __init__(self, text: str, names: Mapping[str, Collection[str]] | None = None) -> None:
        self.text = text
        self._tokens = tokens = _TOKENS.split(text.removeprefix("./"))
        self.placeholders = {token[1:-1] for token in tokens[1::2] if token not in _WILDCARDS}
        if not self.placeholders <= {*PLACEHOLDERS} or re.search("[{}]", "".join(tokens[::2])):
            detail = "It may have {environment}, {module}, {set}, *, ? and **/."
            raise CommandError("invalid_pattern", f"the pattern {text} has an unknown placeholder", detail)
        self._readings = [
            re.compile("".join(_translate(tokens, laziness, names or {})), re.DOTALL)
            for laziness in ("", "?")
        ]

    def fits(self, path: str) -> bool:
        return bool(self._readings[0].fullmatch(path))

    def files(self, top: Path) -> list[str]:
        """The paths from `top` that would fit if a placeholder matched any name. Broken links count."""
        return sorted(set(_search(top, "", "".join(self._tokens).split("/"), frozenset())))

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


def _translate(tokens: list[str], laziness: str, names: Mapping[str, Collection[str]]) -> Iterator[str]:
    seen = set()
    for index, token in enumerate(tokens):
        if index % 2 == 0:
            yield re.escape(token)
        elif token in _WILDCARDS:
            yield _WILDCARDS[token] + ("" if token == "?" else laziness)
        elif token in seen:
            yield f"(?P={token[1:-1]})"
        else:
            known = sorted(names.get(kind := token[1:-1], ()), key=len, reverse=not laziness)
            anything = "(?!)" if kind in names else f"[^/]+{laziness}"
            yield f"(?P<{kind}>{'|'.join(map(re.escape, known)) or anything})"
            seen.add(token)


def _search(top: Path, prefix: str, parts: list[str], above: frozenset[str]) -> Iterator[str]:
    """The paths that fit the pattern's `parts`. Only the folders that they lead through are listed."""
    folder, (part, *rest) = top / prefix, parts
    if not folder.is_dir():
        return
    if part == "**" and rest:
        if (real := os.path.realpath(folder)) not in above:
            yield from _search(top, prefix, rest, above)
            for name in _fitting(folder, "*"):
                yield from _search(top, f"{prefix}{name}/", parts, above | {real})
        return
    for name in _fitting(folder, part):
        if rest:
            yield from _search(top, f"{prefix}{name}/", rest, above)
        elif os.path.lexists(folder / name) and not (folder / name).is_dir():
            yield prefix + name


def _fitting(folder: Path, part: str) -> list[str]:
    if not _TOKENS.search(part):
        return [part]
    pattern = PathPattern(part)
    return [
        path.name for path in folder.iterdir() if path.name not in SKIPPED_FOLDERS and pattern.fits(path.name)
    ]


def walk(folder: Path, above: frozenset[str] = frozenset()) -> Iterator[Path]:
    """Every file beneath the folder, in order. Links are followed, but never round in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif path.name not in SKIPPED_FOLDERS:
            yield from walk(path, above | {real})
