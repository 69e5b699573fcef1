"""What git knows of a folder. Without git, or outside a work tree, it knows nothing."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

_REMOTE = re.compile(r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+(?=/))?[:/]+(?P<path>.+)")


class Commit(NamedTuple):
    """`time` is the committer's, in seconds since the epoch."""

    id: str
    time: int
    parents: tuple[str, ...]


def work_tree(folder: Path) -> Path:
    """The top of the work tree that holds the folder, or else the folder."""
    real = folder.resolve()
    return next((above for above in (real, *real.parents) if (above / ".git").exists()), real)


def address(folder: Path) -> str | None:
    """Where the folder is on the web, by the remote `origin`. It is the same for ssh, and has no password."""
    remote = _git(folder, "config", "--get", "remote.origin.url") or ""
    if remote.startswith(("/", ".", "file:")) or not (found := _REMOTE.fullmatch(remote.strip())):
        return None
    inside = folder.resolve().relative_to(work_tree(folder)).parts
    path = found["path"].partition("?")[0].rstrip("/").removesuffix(".git")
    return "/".join([f"https://{found['host']}", path, *inside])


def ignored(folder: Path, paths: list[str]) -> set[str]:
    """Those of the paths that are not tracked and that `.gitignore` keeps out."""
    listed = _git(folder, "check-ignore", "-z", "--stdin", given="\0".join(paths))
    return set(listed.split("\0")) if listed else set()


def head(folder: Path) -> Commit | None:
    # A shallow clone hides a commit's parents from `git log`, but the object still names them.
    name, text = _git(folder, "rev-parse", "--verify", "HEAD"), _git(folder, "cat-file", "commit", "HEAD")
    if not (name and text):
        return None
    header = text.partition("\n\n")[0]
    time = re.search(r"^committer .* (\d+) [-+]\d+$", header, re.MULTILINE)
    parents = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
    return Commit(name.strip(), int(time[1]) if time else 0, tuple(parents))


def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    """False too if the clone lacks either commit."""
    return _git(folder, "merge-base", "--is-ancestor", "--", older, newer) is not None


def is_shallow(folder: Path) -> bool:
    return _git(folder, "rev-parse", "--is-shallow-repository") == "true\n"


def _git(folder: Path, *words: str, given: str = "") -> str | None:
    """Its output, or None if it fails."""
    try:
        ran = subprocess.run(["git", *words], cwd=folder, input=os.fsencode(given), capture_output=True)
    except OSError:
        return None
    return None if ran.returncode else os.fsdecode(ran.stdout)
