"""What a repository's Makefiles, scripts and workflows spell out of var files and workspaces.

They are read as text, and none is run. A variable that one plain line sets is filled in, and any other
stands for any name.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from varstack.cli.local_inputs import read_bytes

_MOST_BYTES = 1024 * 1024
_LONGEST_LINE = 4096
_NEAR_LINES = 8
_SCRIPT = re.compile(
    r"(?:^|/)(?:(?:GNU)?makefile|justfile|jenkinsfile)[^/]*\Z|\.(?:mk|sh|bash|ps1|ya?ml)\Z", re.IGNORECASE
)
_ANY = "\0"
_WILDCARD = "[^/]+"
_VARIABLE = re.compile(r"\$+\{\{[^{}]*\}\}|\{\{[^{}]*\}\}|\$+\{(\w+)[^{}]*\}|\$+\((\w+)[^()]*\)|\$+(\w+)")
_ASSIGNMENT = re.compile(r"""^\s*(?:local |export |readonly )?(\w+) ?[:?]?= ?["']?([^\s"']*)["']?\s*$""")
_VAR_FILE = re.compile(
    r"""(?:-(backend-config|var-file)[= ]+["']?)?([\w./\0-]+\.tfvars(?:\.json)?)(?![\w.])"""
)
_FOLDER = re.compile(r"""(?:-chdir=|\bcd )["']?([\w./\0-]+)""")
_WORKSPACE = re.compile(
    r"""(?:\bworkspace (?:select|new)(?: -[\w=-]+)* |\b(?:tf|terraform)[_-]workspace["']?(?:=|: ))"""
    r"""["']?([\w\0][\w.\0-]*)""",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class VarFileList:
    """The var files that one command passes, in order. `root` is its module's folder, where that is plain."""

    patterns: tuple[re.Pattern[str], ...]
    root: str | None

    def position(self, path: str) -> int | None:
        """Where the file stands, by the pattern that spells out most of its path."""
        fitting = (at for at, pattern in enumerate(self.patterns) if pattern.search(path))
        return max(
            fitting, key=lambda at: len(self.patterns[at].pattern.replace(_WILDCARD, "")), default=None
        )


@dataclass(slots=True)
class Evidence:
    """What the pipelines say. `workspaces` are by root, or under None where no root is named.

    With `selects_by_variable`, one selects a workspace that it doesn't spell out.
    """

    lists: list[VarFileList] = field(default_factory=list)
    workspaces: dict[str | None, set[str]] = field(default_factory=dict)
    selects_by_variable: bool = False

    def passing(self, path: str) -> list[VarFileList]:
        return [listed for listed in self.lists if listed.position(path) is not None]

    def puts_before(self, earlier: str, later: str) -> bool:
        """Whether a command passes both files in this order, and none passes them in the other."""
        places = [(listed.position(earlier), listed.position(later)) for listed in self.lists]
        orders = {
            one < other for one, other in places if one is not None and other is not None and one != other
        }
        return orders == {True}


def read_evidence(top: Path, files: Iterable[str], roots: Collection[str]) -> Evidence:
    evidence = Evidence()
    for file in filter(_SCRIPT.search, files):
        path = top / file
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _MOST_BYTES:
            continue
        text = read_bytes(path).decode(errors="replace").replace("\r\n", "\n")
        if "-var-file" not in text and "workspace" not in text.lower():
            continue
        lines, home = _plain_lines(text), posixpath.dirname(file) or "."
        evidence.lists += _var_file_lists(lines, home, roots) if "-var-file" in text else ()
        for at, line in enumerate(lines):
            for name in _WORKSPACE.findall(line):
                if _ANY in name:
                    evidence.selects_by_variable = True
                else:
                    evidence.workspaces.setdefault(_root_near(lines, at, home, roots), set()).add(name)
    evidence.lists = list(dict.fromkeys(evidence.lists))
    return evidence


def _plain_lines(text: str) -> list[str]:
    """The lines, joined where they continue, without comments and with their variables filled in."""
    lines = [line[:_LONGEST_LINE] for line in text.replace("\\\n", " ").split("\n")]
    lines = ["" if line.lstrip().startswith("#") else line for line in lines]
    counts = Counter(re.findall(r"\b(\w+) ?[:?+]?=", "\n".join(lines)))
    known: dict[str, str] = {}
    for at, line in enumerate(lines):
        line = _VARIABLE.sub(lambda use: known.get(use[1] or use[2] or use[3], _ANY), line)
        lines[at] = line[:_LONGEST_LINE]
        # Only a path is filled in. A bare word is mostly a default, which the caller replaces.
        if (
            (assignment := _ASSIGNMENT.match(lines[at]))
            and counts[assignment[1]] == 1
            and "/" in assignment[2]
        ):
            known[assignment[1]] = assignment[2]
    return lines


def _var_file_lists(lines: list[str], home: str, roots: Collection[str]) -> Iterator[VarFileList]:
    """Each command's files. Lines that hold a file and nothing else are one list, as in an array."""
    listed: list[str] = []
    for line in [*lines, ""]:
        mentions = _VAR_FILE.findall(line) if ".tfvars" in line else []
        paths = [path for flag, path in mentions if flag == "var-file"]
        if mentions and mentions[0][0] != "backend-config" and not _VAR_FILE.sub("", line).strip(" \t\"',-`"):
            listed += [path for _, path in mentions]
            continue
        for group, root in ((listed, None), (paths, _root_of(line, home, roots) if paths else None)):
            if patterns := tuple(filter(None, (_pattern(path, root) for path in group))):
                yield VarFileList(patterns, root)
        listed = []


def _pattern(path: str, root: str | None) -> re.Pattern[str] | None:
    """What a path matches: from the root if that is known, and else any path that ends so."""
    if root is not None and not path.startswith((_ANY, "/")):
        start, path = r"\A", posixpath.normpath(f"{root}/{path}")
    else:
        start, path = r"(?:\A|/)", re.sub(r"\A(?:(?:\0+|\.\.?|)/)+", "", path)
    pieces = re.split(r"\0+", path)
    if (pieces[0] == "" and "/" not in path and pieces[1].startswith(".tfvars")) or len(pieces) > 5:
        return None
    return re.compile(start + _WILDCARD.join(map(re.escape, pieces)) + r"\Z")


def _root_of(line: str, home: str, roots: Collection[str]) -> str | None:
    if not (named := _FOLDER.findall(line)):
        return None
    folders = (posixpath.normpath(posixpath.join(start, *named)) for start in (home, "."))
    return next((folder for folder in folders if folder in roots), None)


def _root_near(lines: list[str], at: int, home: str, roots: Collection[str]) -> str | None:
    """The root whose folder is named nearest to the line, or else the one that holds the script."""
    around = range(max(at - _NEAR_LINES, 0), min(at + _NEAR_LINES + 1, len(lines)))
    for number in sorted(around, key=lambda number: abs(number - at)):
        if root := _root_of(lines[number], home, roots):
            return root
        setting = re.search(
            r"""(?:dir|directory|path)["']?: *["']?([\w./-]+)""", lines[number], re.IGNORECASE
        )
        if setting and posixpath.normpath(setting[1]) in roots:
            return posixpath.normpath(setting[1])
    return home if home in roots else None
