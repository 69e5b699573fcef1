"""`.terraformignore`, read as Terraform reads it for a remote run."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_text

IGNORE_FILE = ".terraformignore"

_TOKEN = re.compile(r"\*\*/?|\[[^\]]+\]|\\.|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    negated: bool


class IgnoreFiles:
    """The rules of all `.terraformignore` files.

    Each holds for its folder, and the last rule that matches decides.
    """

    def __init__(self, top: Path) -> None:
        self._top = top
        self._rules: dict[str, list[_Rule]] = {}

    def ignores(self, name: str) -> bool:
        """Whether a path from the top is ignored.

        A folder's ends in a slash, and counts only if all in it is ignored.
        """
        ignored, name = False, normalize("NFC", name)
        for start in (0, *(slash.end() for slash in re.finditer("/(?=.)", name))):
            for rule in self._rules_in(name[:start]):
                if rule.pattern.fullmatch(name, start) or (rule.negated and name.endswith("/")):
                    ignored = not rule.negated
        return ignored

    def _rules_in(self, folder: str) -> list[_Rule]:
        if folder not in self._rules:
            path = self._top / folder / IGNORE_FILE
            self._rules[folder] = list(_read_rules(path)) if path.is_file() else []
        return self._rules[folder]


def _read_rules(path: Path) -> Iterator[_Rule]:
    text = normalize("NFC", read_text(path).removeprefix("\ufeff"))
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        glob = line.removeprefix("!")
        if not glob or line.startswith("#"):
            continue
        # Unlike git, Terraform anchors a rule only by a slash at its start.
        glob = glob[1:] if glob.startswith("/") else f"**/{glob}"
        negated = line.startswith("!")
        # As for Terraform, `!data` takes back the folder alone, and not its files.
        glob = re.sub(r"\*\*(?=[^/])", "**/", glob) if negated else glob
        beneath = ".*" if glob.endswith("/") else "" if negated else "(?:/.*)?"
        try:
            pattern = re.compile("".join(map(_translate, _TOKEN.findall(glob))) + beneath, re.DOTALL)
        except re.error:
            summary = f"line {number} of {path} is not a valid pattern"
            raise CommandError("invalid_ignore_file", summary, "Check what stands between [ and ].") from None
        yield _Rule(pattern, negated)


def _translate(token: str) -> str:
    if token.startswith("[") and len(token) > 1:
        return f"[{re.sub('^!', '^', token[1:-1]).replace('[', re.escape('['))}]"
    return _WILDCARDS.get(token) or re.escape(token[-1])
