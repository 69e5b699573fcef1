"""Queries to git about a folder.

Outside a work tree they give nothing. Inside one, git's failure is an error.
"""

import os
import re
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from varstack.cli.failures import CommandError, file_error

_REMOTE = re.compile(r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+(?=/))?[:/]+(?P<path>.+)")
_INDEX_ENTRY = re.compile(r"(\S) (\d+) (\w+) \d\t([^\0]*)\0")
# With this status, each of the commands used here answers "no" or "none".
_NO = 1


class IndexEntry(NamedTuple):
    """A file in git's index. It `is_edited` if the work tree's copy differs."""

    object_id: str
    is_link: bool
    is_edited: bool


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]


def work_tree(folder: Path) -> Path:
    """The top of the work tree that holds the folder, or else the folder."""
    return _enclosing_tree(folder.resolve()) or folder.resolve()


def address(folder: Path) -> str | None:
    """Where the folder is on the web, by the remote `origin`. It is the same for ssh, and has no password."""
    remote = _git(folder, "config", "--local", "--get", "remote.origin.url") or ""
    if remote.startswith(("/", ".", "file:")) or not (match := _REMOTE.fullmatch(remote.strip())):
        return None
    inside = folder.resolve().relative_to(work_tree(folder)).parts
    path = match["path"].partition("?")[0].rstrip("/").removesuffix(".git")
    return "/".join([f"https://{match['host']}", path, *inside])


def ignored(folder: Path, paths: Collection[str]) -> set[str]:
    """Those of the paths that git keeps out: the file, what it links to, or a link on the way to it."""
    spellings = {path: _real_paths(folder, path) for path in paths}
    kept_out = set()
    for tree, names in _by_tree(real for reals in spellings.values() for real in reals).items():
        listed = _git(tree, "check-ignore", "-z", "--stdin", given="\0".join(f"./{name}" for name in names))
        kept_out |= {tree / name for name in (listed or "").split("\0") if name}
    return {path for path, reals in spellings.items() if not kept_out.isdisjoint(reals)}


def ignored_beneath(folder: Path) -> list[str]:
    """The files and the whole folders that git keeps out, by their paths from the folder."""
    listed = _git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [name.rstrip("/") for name in (listed or "").split("\0") if name]


def tracked(folder: Path, paths: Collection[str]) -> set[str]:
    """Those of the paths that git has."""
    real = {path: (folder / path).parent.resolve() / Path(path).name for path in paths}
    known = set()
    for tree, names in _by_tree(real.values()).items():
        listed = _git(tree, "--literal-pathspecs", "ls-files", "-z", "--", *names)
        known |= {tree / name for name in (listed or "").split("\0")}
    return {path for path in paths if real[path] in known}


def tracked_named(folder: Path, name: str) -> list[str]:
    """The files of this name that git has beneath the folder, by their paths from it."""
    return list(filter(None, (_git(folder, "ls-files", "-z", "--", f":(glob)**/{name}") or "").split("\0")))


def index_entries(paths: Iterable[Path]) -> dict[Path, IndexEntry]:
    """Each file that git has at or beneath these real paths."""
    by_tree: dict[Path, list[str]] = {}
    for path in paths:
        if tree := _enclosing_tree(path):
            by_tree.setdefault(tree, []).append(path.relative_to(tree).as_posix())
    entries = {}
    for tree, names in by_tree.items():
        flags = ("-z", "-t", "--stage", "--cached", "--modified")
        listed = _git(tree, "--literal-pathspecs", "ls-files", *flags, "--", *names) or ""
        # An edited file is listed twice, the second time with the tag C.
        for tag, mode, object_id, name in _INDEX_ENTRY.findall(listed):
            entries[tree / name] = IndexEntry(object_id, is_link=mode == "120000", is_edited=tag == "C")
    return entries


def head_id(folder: Path) -> str | None:
    """The commit that is checked out. None before the first commit."""
    return (_git(folder, "rev-parse", "--quiet", "--verify", "HEAD") or "").strip() or None


def head(folder: Path) -> Commit | None:
    """The commit that is checked out, with its parents. None before the first commit."""
    if not (name := head_id(folder)):
        return None
    # A shallow clone hides a commit's parents from `git log`, but the object still names them.
    header = (_git(folder, "cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
    return Commit(name, tuple(re.findall(r"^parent (\w+)$", header, re.MULTILINE)))


def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    """Whether `older` is in the history of `newer`. It is false too if the clone lacks either commit."""
    has_both = all(
        _git(folder, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}") for name in (older, newer)
    )
    return has_both and _git(folder, "merge-base", "--is-ancestor", "--", older, newer) is not None


def is_shallow(folder: Path) -> bool:
    return _git(folder, "rev-parse", "--is-shallow-repository") == "true\n"


def _enclosing_tree(real: Path) -> Path | None:
    return next((above for above in (real, *real.parents) if (above / ".git").exists()), None)


def _real_paths(folder: Path, path: str) -> set[Path]:
    """The real file, and each link on the way to it. git follows no link to a folder, so each is named by
    itself.
    """
    links, current = set(), folder.resolve()
    for part in Path(path).parts:
        if (current / part).is_symlink():
            links.add(current / part)
        current = Path(os.path.realpath(current / part))
    return {*links, current}


def _by_tree(paths: Iterable[Path]) -> dict[Path, list[str]]:
    """Each path from the top of its own work tree, which for a submodule's file is that submodule."""
    trees: dict[Path, Path | None] = {}
    grouped: dict[Path, list[str]] = {}
    for path in sorted(set(paths)):
        if path.parent not in trees:
            trees[path.parent] = _enclosing_tree(path.parent)
        if tree := trees[path.parent]:
            grouped.setdefault(tree, []).append(path.relative_to(tree).as_posix())
    return grouped


def _git(folder: Path, *words: str, given: str = "") -> str | None:
    """Run git, and give its output. None if its answer is no, or if the folder is in no work tree."""
    if not _enclosing_tree(folder.resolve()):
        return None
    try:
        ran = subprocess.run(["git", *words], cwd=folder, input=os.fsencode(given), capture_output=True)
    except OSError as failure:
        raise file_error("git", failure, "run") from None
    if ran.returncode not in (0, _NO):
        raise CommandError("git_failed", f"git failed in {folder.resolve()}", os.fsdecode(ran.stderr).strip())
    return None if ran.returncode else os.fsdecode(ran.stdout)
