"""A unit's module: the folder that its `source` names, and the files that Terragrunt lays over it."""

import base64
import hashlib
import os
import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from varstack.cli.repository.code import CodeSource
from varstack.cli.repository.modules import RootModule, read_root
from varstack.engine.bundle.dialects import Dialect, is_configuration
from varstack.engine.diagnostics import Range
from varstack.engine.limits import Limits
from varstack.engine.module.module import Module
from varstack.engine.terragrunt.files import ConfigFiles, PathKind, joined
from varstack.engine.terragrunt.handover import declarations_in
from varstack.engine.terragrunt.stacks import is_remote
from varstack.engine.terragrunt.units import Unit

CACHE = ".terragrunt-cache"
_NOT_DOWNLOADED = (
    "its source is remote, and not in Terragrunt's cache. `terragrunt run --all init` downloads it"
)
_URL = re.compile(
    r"(?P<repository>(?:[^?]*?://)?[^?]*?)(?://(?P<inside>[^?]*))?(?:\?(?P<query>.*))?", re.DOTALL
)


@dataclass(frozen=True, slots=True)
class UnitModule:
    """Where a unit's module is. `folder` is a real path, or None with the `obstacle` that says why.

    `name` is what the source calls it, and `origin` is the same for units with one source. `download` is the
    top of a remote source's copy. `overlay` has the configuration that is generated or copied from the unit.
    `code` is what its digest is made from, which is the same with and without a download.
    """

    name: str
    origin: str
    folder: str | None
    obstacle: str = ""
    download: str | None = None
    overlay: Mapping[str, bytes] = field(default_factory=dict)
    unknown_files: tuple[Range, ...] = ()
    code: CodeSource | None = None

    @property
    def has_unknown_files(self) -> bool:
        """Whether it gets generated configuration that is not known, and so may declare more."""
        return bool(self.unknown_files)

    @property
    def identity(self) -> Hashable:
        """What two units must have in common to be checked and synced as one module."""
        return self.origin, tuple(sorted((name, data) for name, data in self.overlay.items() if data))


def find_module(files: ConfigFiles, unit: Unit, stand_in: str | None) -> UnitModule:
    """The unit's module. `stand_in` is the folder to take if its source is unknown, or not downloaded."""
    source, own = unit.config.source, files.real(unit.folder)
    if source is None:
        module = UnitModule(Path(unit.folder).name, own, own, code=Path(own))
    elif source.text is None:
        module = UnitModule(
            Path(unit.folder).name, own, None, "its source is not known without running Terragrunt"
        )
    elif is_remote(source.text):
        code = Path(stand_in) if stand_in else source.text.replace(files.top, "")
        module = replace(_remote(unit.folder, source.text), code=code)
    else:
        module = _local(files, files.real(joined(unit.folder, source.text.partition("?")[0])))
    if module.folder is None and stand_in:
        module = _local(files, stand_in)
    return _with_overlay(files, unit, module)


def load_module(
    top: Path, module: UnitModule, dialect: str | None, limits: Limits
) -> tuple[RootModule, Module]:
    """Read and load a module that has a folder. Raises CommandError."""
    folder = Path(os.path.relpath(module.folder or ".", top.resolve())).as_posix()
    return read_root(
        top, folder, dialect, limits, module.overlay, Path(module.download) if module.download else None
    )


def _local(files: ConfigFiles, folder: str) -> UnitModule:
    if files.kind(folder) is PathKind.FOLDER:
        return UnitModule(Path(folder).name, folder, folder, code=Path(folder))
    return UnitModule(Path(folder).name, folder, None, "its source is no folder of this repository")


def _remote(unit: str, source: str) -> UnitModule:
    """Terragrunt names a download for its unit's path and its address, and notes its version inside."""
    url = _URL.fullmatch(source)
    assert url, "any text fits"
    repository, inside = url["repository"].rstrip("/"), joined("/", url["inside"] or "").strip("/")
    # A registry's address ends in the provider's name.
    names = repository.removesuffix(".git").split("/")[: -1 if source.startswith("tfr:") else None]
    module = UnitModule(Path(inside).name or names[-1], source, None, _NOT_DOWNLOADED)
    version = _digest(urlencode(sorted(parse_qsl(url["query"] or ""))))
    for address in _spellings(repository):
        for download in sorted(Path(unit, CACHE).glob(f"*/{_digest(address)}")):
            with suppress(OSError):
                if (download / ".terragrunt-source-version").read_bytes() == version.encode() and (
                    download / inside
                ).is_dir():
                    return replace(module, folder=str(download / inside), obstacle="", download=str(download))
    return module


def _spellings(address: str) -> Iterator[str]:
    """The address, and what Terragrunt may have made of it."""
    bare = address.removeprefix("git::")
    yield from (address, f"git::{bare}", f"git::https://{bare.removesuffix('.git')}.git")
    yield f"git::ssh://{bare.replace(':', '/', 1)}"


def _digest(text: str) -> str:
    return (
        base64.urlsafe_b64encode(hashlib.sha1(text.encode(), usedforsecurity=False).digest())
        .decode()
        .rstrip("=")
    )


def _with_overlay(files: ConfigFiles, unit: Unit, module: UnitModule) -> UnitModule:
    overlay, unknown_files = {}, list[Range]()
    for path in sorted(Path(files.real(unit.folder)).iterdir()) if unit.config.source else ():
        if is_configuration(path.name, Dialect.OPENTOFU) and files.kind(str(path)) is PathKind.FILE:
            overlay[path.name] = files.read(str(path))
    for generated in unit.config.generated.values():
        name = (generated.path or "").removeprefix("./")
        unknown_files += [generated.range] if generated.path is None else []
        if "/" in name or not is_configuration(name, Dialect.OPENTOFU):
            continue
        is_own = (
            module.folder and not module.download and files.kind(f"{module.folder}/{name}") is PathKind.FILE
        )
        if generated.overwrites or not (is_own or name in overlay):
            text = declarations_in(name, generated.text, files.limits)
            unknown_files += [generated.range] if text is None else []
            overlay[name] = (text or ("{}" if name.endswith(".json") else "")).encode()
    return replace(module, overlay=overlay, unknown_files=tuple(unknown_files))
