"""The paths of a bundle's files: which are well formed, and which may hold secrets."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity

LONGEST_PATH = 1024

_DROPPED_FOLDER = re.compile(r"(?:^|/)(?:\.git|\.terraform|terraform\.tfstate\.d)(?:/|\Z)", re.IGNORECASE)
# The endings count also before a further one, as in `terraform.tfstate.backup` and `.env.local`.
_DROPPED_NAME = re.compile(r"\.(?:tfvars|tfstate|env|envrc|varstack\.hcl)(?:[.~#]|\Z)", re.IGNORECASE)
_SOURCE_ENDINGS = (".tf", ".tf.json", ".tftpl", ".tpl", ".tmpl")

_BAD_PATHS = (
    (re.compile(r"[\ud800-\udfff]"), "is not valid UTF-8", "Rename the file."),
    (re.compile(r"\0"), "holds a NUL character", "Rename the file."),
    (re.compile(r"^/|^[A-Za-z]:[/\\]"), "is absolute", "Give paths from the module's folder."),
    (re.compile(r"\\"), "holds a backslash", 'Separate folders with "/".'),
    (re.compile(r"(?:^|/)\.\.(?:/|\Z)"), 'holds ".."', "Give paths from the module's folder, and inside it."),
)


def is_dropped(path: str) -> bool:
    """Whether the file is tfvars, `.env` or state, or lies in `.git` or `.terraform`."""
    name = path.rpartition("/")[2]
    may_hold_secrets = _DROPPED_NAME.search(name) and not name.endswith(_SOURCE_ENDINGS)
    return bool(may_hold_secrets or _DROPPED_FOLDER.search(path))


def is_metadata(path: str) -> bool:
    """Whether the file is one that macOS adds beside another, to be left out without a word."""
    return path.rpartition("/")[2].startswith(("._", ".DS_Store"))


def list_dropped(paths: Iterable[str]) -> tuple[str, ...]:
    """The dropped paths in order, with a dropped folder in place of all that is in it."""
    names = {path[: match.end()] if (match := _DROPPED_FOLDER.search(path)) else path for path in paths}
    return tuple(sorted(names))


def clean_path(name: str) -> str:
    """The path without `.` parts and spare slashes, and so empty for the top folder."""
    if len(name) > LONGEST_PATH:
        raise invalid_path(name, "is too long", f"A path has at most {LONGEST_PATH:,} characters.")
    for pattern, fault, remedy in _BAD_PATHS:
        if pattern.search(name):
            raise invalid_path(name, fault, remedy)
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def is_well_formed(name: str) -> bool:
    return len(name) <= LONGEST_PATH and not any(pattern.search(name) for pattern, _, _ in _BAD_PATHS)


def from_top(path: str, root: str) -> str | None:
    """A path from the root's folder as one from the bundle's top, itself empty. None if it leads outside."""
    name = posixpath.normpath(posixpath.join(root, path))
    return None if name.partition("/")[0] in ("", "..") else "" if name == "." else name


def from_root(name: str, root: str) -> str:
    """A path from the bundle's top as the shortest one from the root's folder, itself `.`."""
    if not root:
        return name or "."
    return (
        name.removeprefix(f"{root}/")
        if name.startswith(f"{root}/")
        else posixpath.relpath(f"/{name}", f"/{root}")
    )


def check_distinct(paths: Collection[str]) -> None:
    """Refuse files that could not all exist in one folder tree."""
    for path, following in pairwise(sorted(f"{path}/" for path in paths)):
        if following == path:
            raise invalid_path(path[:-1], "is given twice", "Give each file once.")
        if following.startswith(path):
            raise invalid_path(path[:-1], "is both a file and a folder", "Rename one of the two.")


def invalid_path(name: str, fault: str, remedy: str) -> DiagnosticError:
    return DiagnosticError(
        Diagnostic(
            Severity.ERROR, DiagnosticCode.INVALID_PATH, f"the path {quote_path(name)} {fault}", remedy
        )
    )


def quote_path(name: str) -> str:
    """A name as a message can carry it, whatever characters it holds."""
    shown = name if len(name) <= 200 else f"{name[:200]}..."
    return json.dumps(shown, ensure_ascii=not shown.isprintable())
