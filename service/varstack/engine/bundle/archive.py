"""Reading a module from a tar.gz, wholly in memory."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, field

from varstack.engine.bundle.dialects import Dialect, is_configuration, spell_endings
from varstack.engine.bundle.files import Bundle, may_be_kept, select
from varstack.engine.bundle.paths import (
    LONGEST_PATH,
    check_distinct,
    clean_path,
    invalid_path,
    is_dropped,
    is_metadata,
    quote_path,
)
from varstack.engine.bundle.tarball import Tarball, invalid_archive
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits

_MOST_LINK_STEPS = 100
_FOLDERS_SHOWN = 20


@dataclass(slots=True, repr=False)
class _Members:
    """An archive's files and links, by path from its top. A link's target is None if it lies outside."""

    files: dict[str, bytes] = field(default_factory=dict)
    links: dict[str, str | None] = field(default_factory=dict)
    dropped: set[str] = field(default_factory=set)


def read_archive(
    data: bytes, folder: str | None, limits: Limits, dialect: Dialect = Dialect.TERRAFORM
) -> Bundle:
    """The root module in `folder`, which is taken from inside the one folder that wraps all, if there is one.

    A link to a file of the archive reads as that file. Raises DiagnosticError (`invalid_archive`,
    `invalid_path`) or LimitError.
    """
    wanted = clean_path(folder or "")
    tarball = Tarball(data, limits)
    members = _read_members(tarball)
    prefix = _choose_folder(members.files.keys() | members.links.keys(), wanted, dialect)
    wrapper = prefix.removesuffix(f"{wanted}/") if wanted else prefix
    files, left_out, broken = dict(members.files), set(members.dropped), set[str]()
    for link in members.links:
        target = _follow(link, members)
        if target in members.files and is_dropped(target) <= is_dropped(link):
            tarball.charge(len(members.files[target]))
            files[link] = members.files[target]
        elif target in members.dropped or target in members.files or is_dropped(link):
            left_out.add(link)
        elif link.startswith(prefix):
            raise invalid_path(
                link,
                "is a link that leads to no file inside the archive",
                "Include its target, leave the link out, or have tar follow links (-h).",
            )
        else:
            broken.add(link)
    # A child that lacks one of its own files would seem wrong, so it is not read at all.
    unsound = {posixpath.dirname(link) for link in broken if is_configuration(link, dialect)}
    left_out |= broken | {name for name in files if posixpath.dirname(name) in unsound}
    inside = {
        name.removeprefix(wrapper): content
        for name, content in files.items()
        if name.startswith(wrapper) and name not in left_out
    }
    unread = [name.removeprefix(wrapper) for name in left_out if name.startswith(wrapper)]
    return select(inside, unread, wanted, dialect, limits)


def _read_members(tarball: Tarball) -> _Members:
    members = _Members()
    paths = []
    for member in tarball:
        path = clean_path(member.name)
        if member.isdir() or is_metadata(path):
            continue
        if not path:
            raise invalid_path(member.name, "names no file", "Make the archive again.")
        paths.append(path)
        if not may_be_kept(path) or (is_dropped(path) and not (member.isreg() or member.issym())):
            members.dropped.add(path)
        elif member.isreg():
            members.files[path] = tarball.content()
        elif member.issym() or member.islnk():
            base = path.rpartition("/")[0] if member.issym() else ""
            is_inside = not member.linkname.startswith("/") and len(member.linkname) <= LONGEST_PATH
            members.links[path] = f"{base}/{member.linkname}" if is_inside else None
        else:
            raise invalid_path(path, "is a device or a pipe, not a file", "Leave it out of the archive.")
    check_distinct(paths)
    return members


def _follow(link: str, members: _Members) -> str | None:
    """Where the link leads, through any others on the way. None if it goes outside, or round in a circle."""
    reached = ""
    pending = link.split("/")[::-1]
    for _ in range(_MOST_LINK_STEPS):
        if not pending:
            return reached
        part = pending.pop()
        if part == "..":
            if not reached:
                return None
            reached = reached.rpartition("/")[0]
        elif part not in ("", "."):
            reached = f"{reached}/{part}" if reached else part
        if reached in members.links:
            if (target := members.links[reached]) is None:
                return None
            reached = ""
            pending += target.split("/")[::-1]
    return None


def _choose_folder(paths: Collection[str], wanted: str, dialect: Dialect) -> str:
    """The prefix, empty or ending in a slash, of the module's files."""
    paths = [path for path in paths if not is_dropped(path)]
    configured = {path[: path.rfind("/") + 1] for path in paths if is_configuration(path, dialect)}
    tops = {path[: path.find("/") + 1] for path in paths}
    wrapper = tops.pop() if len(tops) == 1 else ""
    prefix = f"{wanted}/" if wanted else ""
    for candidate in (wrapper + prefix, prefix):
        if candidate in configured:
            return candidate
    if dialect is Dialect.TERRAFORM and any(
        path.endswith((".tofu", ".tofu.json"))
        for path in paths
        if posixpath.dirname(path) + "/" in (wrapper + prefix or "/", prefix or "/")
    ):
        raise invalid_archive("the module has only OpenTofu's files", "Give opentofu as its dialect.")
    folders = sorted(folder.removeprefix(wrapper)[:-1] or "." for folder in configured)
    raise _no_configuration(wanted, folders, spell_endings(dialect))


def _no_configuration(wanted: str, folders: list[str], endings: str) -> DiagnosticError:
    if not folders:
        return invalid_archive(f"the archive holds no {endings} file")
    place = f"the folder {quote_path(wanted)}" if wanted else "the top folder"
    listed = ", ".join(map(quote_path, folders[:_FOLDERS_SHOWN]))
    more = f" and {len(folders) - _FOLDERS_SHOWN:,} more" if len(folders) > _FOLDERS_SHOWN else ""
    return invalid_archive(
        f"{place} of the archive holds no {endings} file",
        f"Give as the path one of the folders that do: {listed}{more}.",
    )
