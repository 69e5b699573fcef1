"""A local root module as a bundle: its children, the files that they can read, and nothing else."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError, ProblemError, file_error
from varstack.cli.local_folders import LocalFolders, find_top, is_plan
from varstack.cli.local_ignore import IGNORE_FILE
from varstack.cli.local_inputs import decode_file, read_bytes
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.output.results import name_list
from varstack.engine.bundle.dialects import Dialect, is_configuration, spell_endings
from varstack.engine.bundle.files import Bundle, assemble, list_missed
from varstack.engine.bundle.manifest import Manifest
from varstack.engine.bundle.paths import from_root, is_dropped, is_metadata
from varstack.engine.bundle.reach import Obstacle, Reach, UnreadChild, find_reach
from varstack.engine.limits import DEFAULT_LIMITS, LimitError, Limits

_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
_LARGEST_SHOWN = 5
_TOO_LARGE = 413
_SIZE_LIMITS = ("VARSTACK_MAX_UNPACKED_BYTES", "VARSTACK_MAX_ARCHIVE_")
_REMEDIES = {
    Obstacle.OUTSIDE: ("outside {top}", "Add --root with a folder that holds the root and its children."),
    Obstacle.NO_FILES: ("missing, or named by .terraformignore", "Check the source, and that file."),
    Obstacle.NOT_INSTALLED: ("not installed", "Run `{program} init -backend=false` in {folder} first."),
    Obstacle.OUTDATED: (
        "installed from another source or version",
        "Run `{program} init` in {folder} again.",
    ),
    Obstacle.NOT_FIXED: ("found by a variable", "Run `{program} init` in {folder} with its value first."),
}


class LocalModule(NamedTuple):
    """A local module's bundle. `notes` say which children were not read, and how to get them."""

    folder: Path
    bundle: Bundle
    notes: list[DiagnosticView]

    def texts(self) -> dict[str, str]:
        """The files as text, for a JSON request.

        A binary file is marked as unread, and so becomes unknown.
        """
        texts, binary = {}, []
        view = self.bundle.view()
        for name, data in self.bundle.files.items():
            try:
                texts[name] = data.decode()
            except UnicodeDecodeError:
                if is_configuration(name, view.dialect):
                    texts[name] = decode_file(self.folder / from_root(name, view.path), data)
                else:
                    binary.append(from_root(name, view.path))
        manifest = msgspec.structs.replace(view.manifest, unread=(*view.manifest.unread, *binary))
        return texts | {
            name: data.decode()
            for name, data in Bundle({}, path=view.path).with_manifest(manifest).files.items()
        }

    def explain(self, refusal: ProblemError) -> None:
        """Add to the service's refusal of these files where they are, and which are the largest."""
        refusal.folder = str(self.folder)
        if refusal.status == _TOO_LARGE or any(name in refusal.problem["detail"] for name in _SIZE_LIMITS):
            advice = _advice_on_size({name: len(data) for name, data in self.bundle.view().items()})
            refusal.add_advice(advice)


def read_module(
    folder: Path,
    root: Path | None = None,
    dialect: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    overlay: Mapping[str, bytes] | None = None,
) -> LocalModule:
    """The root module in `folder`, with what it reaches inside `root`, by default its git work tree.

    With no dialect it is Terraform's, unless the folder has only OpenTofu's files. With an `overlay`, as of
    Terragrunt, those files are laid over its own, and any file that it lacks is unknown, since more may come.
    """
    try:
        disk = LocalFolders(
            folder,
            find_top(folder, root),
            _dialect_of(folder, Dialect(dialect) if dialect else None, overlay or {}),
            overlay or {},
        )
        reach = find_reach(disk, limits)
        files, manifest = _gather(disk, reach, limits)
        dropped = sorted(_left_behind(disk, ""))
    except OSError as failure:
        raise file_error(failure.filename or folder, failure) from None
    except LimitError as failure:
        raise CommandError(
            "limit_exceeded", failure.diagnostics[0].summary, failure.diagnostics[0].detail
        ) from None
    bundle = assemble(files, manifest, reach, dropped, disk.path, disk.dialect)
    bundle = bundle.with_manifest(
        manifest if overlay is None else msgspec.structs.replace(manifest, searched=())
    )
    return LocalModule(folder, bundle, list(_notes(folder, disk, reach.unread)))


def _dialect_of(folder: Path, asked: Dialect | None, overlay: Mapping[str, bytes]) -> Dialect:
    names = [*(path.name for path in folder.iterdir()), *(name for name, data in overlay.items() if data)]
    for dialect in [asked] if asked else Dialect:
        if any(is_configuration(name, dialect) for name in names):
            return dialect
    summary = f"{folder.resolve()} has no {spell_endings(asked or Dialect.TERRAFORM)} file"
    for_tofu = any(is_configuration(name, Dialect.OPENTOFU) for name in names)
    advice = "Only OpenTofu reads .tofu files." if for_tofu else "Give the folder of a root module."
    raise CommandError("not_a_module", summary, advice)


def _gather(disk: LocalFolders, reach: Reach, limits: Limits) -> tuple[dict[str, bytes], Manifest]:
    files = {name: data for folder in reach.folders for name, data in disk.own_files(folder).items()}
    readable = {name for span in reach.spans for name in disk.names_in(span)} - files.keys()
    # Part of another folder's configuration could be taken for a whole module.
    wanted = (
        name for name in readable if not is_configuration(name, Dialect.OPENTOFU) and disk.may_send(name)
    )
    sizes = {name: disk.place(name).stat().st_size for name in wanted}
    everything = sizes | {name: len(data) for name, data in files.items()}
    if sum(everything.values()) > limits.unpacked_bytes or len(everything) > limits.archive_files:
        limit = "archive_files" if len(everything) > limits.archive_files else "unpacked_bytes"
        summary = f"the module in {disk.folder} can read too much to be sent"
        raise CommandError("limit_exceeded", summary, f"{limits.stated(limit)} {_advice_on_size(everything)}")
    named = {span.prefix for span in reach.spans if span.suffix is None}
    for name in sizes:
        # A pattern that merely fits a key is no reason to keep it for good.
        if not _PRIVATE_KEY.search(data := read_bytes(disk.place(name))) or name in named:
            files[name] = data
    return files, Manifest(
        tuple(sorted(reach.spans, key=str)),
        tuple(sorted(list_missed(readable - files.keys()))),
        tuple(sorted(filter(disk.is_linked, files))),
        reach.links,
    )


def _advice_on_size(sizes: Mapping[str, int]) -> str:
    largest = sorted(sizes, key=lambda name: (-sizes[name], name))[:_LARGEST_SHOWN]
    listed = ", ".join(f"{name} ({sizes[name]:,} bytes)" for name in largest)
    return (
        f"The largest of its {len(sizes):,} files: {listed}. Name in {IGNORE_FILE} those that no rule needs."
    )


def _left_behind(disk: LocalFolders, prefix: str) -> Iterator[str]:
    """The files in the root's folder that are not sent, because they may hold secrets."""
    for path in disk.place(prefix).iterdir():
        name = prefix + path.name + "/" * path.is_dir()
        if is_dropped(name) and not is_metadata(name):
            yield name
        elif path.is_symlink() or not os.access(path, os.R_OK):
            continue
        elif path.is_dir():
            yield from () if disk.ignores(name) else _left_behind(disk, name)
        elif path.is_file() and is_plan(path):
            yield name


def _notes(folder: Path, disk: LocalFolders, unread: list[UnreadChild]) -> Iterator[DiagnosticView]:
    program = "tofu" if disk.dialect is Dialect.OPENTOFU else "terraform"
    for obstacle, (why, remedy) in _REMEDIES.items():
        keys = sorted({child.key for child in unread if child.obstacle is obstacle})
        if addresses := [".".join(f"module.{name}" for name in key.split(".")) for key in keys]:
            verb = "it is" if len(keys) == 1 else "they are"
            summary = (
                f"the rules of {name_list(addresses)} are not checked: {verb} {why.format(top=disk.top)}"
            )
            yield make_diagnostic(
                "info", "child_not_read", summary, remedy.format(program=program, folder=folder)
            )
    if disk.dialect is Dialect.TERRAFORM and (others := disk.own_files(".").keys() - disk.configuration(".")):
        summary = f"Terraform does not read {name_list(sorted(others))}"
        yield make_diagnostic("warning", "other_dialect", summary, "For OpenTofu, add --dialect opentofu.")
