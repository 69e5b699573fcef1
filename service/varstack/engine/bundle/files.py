"""A module's files: those that its root reaches, less those that may hold secrets."""

import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import msgspec

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.installed import INSTALLED, RECORDS, write_records
from varstack.engine.bundle.manifest import MANIFEST, Manifest, PathSpan
from varstack.engine.bundle.paths import (
    check_distinct,
    clean_path,
    from_root,
    from_top,
    invalid_path,
    is_dropped,
    is_metadata,
    list_dropped,
)
from varstack.engine.bundle.reach import Reach, find_reach
from varstack.engine.bundle.view import BundleView
from varstack.engine.limits import Limits


@dataclass(frozen=True, slots=True)
class Bundle:
    """A module's files, by POSIX path from the bundle's top. `path` names the root's folder.

    `dropped` are the paths from there that were left out as they may hold secrets
    (a folder once, as `.git/`).
    """

    files: Mapping[str, bytes] = field(repr=False)
    dropped: tuple[str, ...] = ()
    path: str = ""
    dialect: Dialect = Dialect.TERRAFORM

    def view(self) -> BundleView:
        return BundleView(self.files, self.path, self.dialect)

    def with_manifest(self, manifest: Manifest) -> "Bundle":
        files = {**self.files, posixpath.join(self.path, MANIFEST): manifest.encode()}
        return Bundle(dict(sorted(files.items())), self.dropped, self.path, self.dialect)


def make_bundle(
    files: Mapping[str, bytes], limits: Limits, path: str = "", dialect: Dialect = Dialect.TERRAFORM
) -> Bundle:
    """The bundle of files given by name. Raises DiagnosticError (`invalid_path`) or LimitError."""
    if len(files) > limits.archive_files:
        raise limits.exceeded("archive_files", "the module has too many files")
    if sum(map(len, files.values())) > limits.unpacked_bytes:
        raise limits.exceeded("unpacked_bytes", "the module's files are too large")
    paths = {name: clean_path(name) for name in files}
    for name, cleaned in paths.items():
        if not cleaned or name.endswith("/"):
            raise invalid_path(name, "names no file", "Give the file's own name, such as main.tf.")
    check_distinct(paths.values())
    wanted = {cleaned: files[name] for name, cleaned in paths.items() if not is_metadata(cleaned)}
    return select(wanted, (), clean_path(path), dialect, limits)


def may_be_kept(name: str) -> bool:
    """Whether a bundle may hold the file. Of `.terraform`, it may hold only the installed children."""
    return not is_dropped(name.removesuffix(MANIFEST).replace(INSTALLED, "", 1))


def select(
    files: Mapping[str, bytes], left_out: Collection[str], path: str, dialect: Dialect, limits: Limits
) -> Bundle:
    """The root's folder, and what it reaches of the rest. Files that are `left_out` came without content."""
    given = BundleView({name: data for name, data in files.items() if may_be_kept(name)}, path, dialect)
    own = {name for name in given if not name.startswith("../") and not is_dropped(name)}
    everything = {from_root(name, path) for name in (*files, *left_out)} - {MANIFEST}
    # In the commonest case there is nothing to choose, and so nothing to parse.
    reach = find_reach(given, limits) if path or everything != own else Reach()
    kept = own | {name for name in given if (posixpath.dirname(name) or ".") in reach.folders}
    kept |= {name for span in reach.spans for name in given.names_in(span)}
    others = everything - kept - ({RECORDS} if reach.records else set())
    withheld = {from_root(name, path) for name in left_out} | set(filter(is_dropped, others))
    dropped = list_dropped(name for name in withheld if not name.startswith("../"))
    searched, sought = given.manifest.searched, reach.spans
    if posixpath.join(path, MANIFEST) in files:
        sought = set(searched)
    else:
        searched += tuple(sorted((span for span in sought if _seems_whole(span, reach, given)), key=str))
    missed = (name for name in others if any(span.holds(name) for span in sought))
    unread = tuple(sorted({*given.manifest.unread, *list_missed(missed)}))
    manifest = msgspec.structs.replace(given.manifest, searched=searched, unread=unread)
    return assemble({name: given[name] for name in kept}, manifest, reach, dropped, path, dialect)


def list_missed(names: Iterable[str]) -> set[str]:
    """The paths that a manifest lists as unread. A folder such as `.git/` stands for its files."""
    return {name if name.startswith(INSTALLED) else list_dropped([name])[0] for name in names}


def _seems_whole(span: PathSpan, reach: Reach, given: BundleView) -> bool:
    """Whether the span's files were all sent.

    Whoever sent a child's folder, or a file that a pattern selects, is taken to have sent the rest.
    """
    if not span.prefix.startswith(("../", INSTALLED)):
        return False
    in_child = any(PathSpan(f"{folder}/", "", deep=True).includes(span) for folder in reach.folders)
    return in_child or any(given.names_in(span))


def assemble(
    files: Mapping[str, bytes],
    manifest: Manifest,
    reach: Reach,
    dropped: Iterable[str],
    path: str,
    dialect: Dialect,
) -> Bundle:
    """Build a bundle from files by path from the root's folder.

    That is its top, unless something lies above it.
    """
    files = dict(files)
    if manifest != Manifest():
        files[MANIFEST] = manifest.encode()
    if reach.records:
        files[RECORDS] = write_records(reach.records.values())
    if not any(name.partition("/")[0] == ".." for name in (*files, *reach.passed)):
        path = ""
    placed = {from_top(name, path) or name: data for name, data in files.items()}
    return Bundle(dict(sorted(placed.items())), tuple(dropped), path, dialect)
