"""A bundle's manifest: what was searched for and what was left out, which explains a missing file."""

import re
from collections.abc import Mapping

import msgspec

from varstack.engine.bundle.paths import invalid_path

# In the root's folder. No file of a module's own is ever taken from there.
MANIFEST = ".terraform/varstack.json"
_MOST_ENTRIES = 20_000
_WILD = re.compile(r"[*?\[\]{}\\]")


class PathSpan(msgspec.Struct, frozen=True, array_like=True):
    """The paths that have anything between `prefix` and `suffix`: a slash too, if it is `deep`.

    With no suffix it is the one path `prefix`.
    """

    prefix: str
    suffix: str | None = None
    deep: bool = False

    def holds(self, path: str) -> bool:
        return self.includes(PathSpan(path))

    def includes(self, other: "PathSpan") -> bool:
        if self.suffix is None:
            return self == other
        ending = other.prefix if other.suffix is None else other.suffix
        if not (other.prefix.startswith(self.prefix) and ending.endswith(self.suffix)):
            return False
        # What lies above a folder is not in it.
        rest = other.prefix.removeprefix(self.prefix)
        if rest.startswith("../"):
            return False
        return self.deep or not (other.deep or "/" in rest + (other.suffix or ""))

    def meets(self, path: str) -> bool:
        """Whether it holds the file, or may hold one in the folder, whose path ends in a slash."""
        if not path.endswith("/"):
            return self.holds(path)
        return self.prefix.startswith(path) or (self.deep and PathSpan(self.prefix, "", True).holds(path))


def span_of_glob(glob: str) -> PathSpan:
    """A span that holds all that a pattern of `fileset` selects."""
    first, *rest = _WILD.split(glob)
    if not rest:
        return PathSpan(glob)
    return PathSpan(first, rest[-1].rpartition("/")[2], "**" in glob or "/" in glob[len(first) :])


class Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    """What was searched, and what was left out.

    Paths are from the root's folder. A folder's ends in a slash in `unread`.

    The bundle has every file of the spans that were `searched`, but for the `unread`. Without a search
    it has all of the root's folder. `linked` files came by a link from outside that folder.
    `folders` says where a child's folder really is, if its source leads through a link.
    """

    searched: tuple[PathSpan, ...] = (PathSpan("", "", deep=True),)
    unread: tuple[str, ...] = ()
    linked: tuple[str, ...] = ()
    folders: Mapping[str, str] = {}

    def encode(self) -> bytes:
        return msgspec.json.encode(self, order="sorted")


def read_manifest(data: bytes | None) -> Manifest:
    """Parse a manifest. Raises DiagnosticError (`invalid_path`)."""
    try:
        manifest = Manifest() if data is None else msgspec.json.decode(data, type=Manifest)
    except (ValueError, RecursionError):
        raise invalid_path(MANIFEST, "is not as varstack writes it", "Leave the file out.") from None
    if len(manifest.searched) + len(manifest.unread) > _MOST_ENTRIES:
        remedy = "Name whole folders in .terraformignore, not their files one by one."
        raise invalid_path(MANIFEST, f"lists more than {_MOST_ENTRIES:,} paths", remedy)
    return manifest
