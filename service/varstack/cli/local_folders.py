"""Reading the folders around a local root module, within the bounds that its upload may reach."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import msgspec

from varstack.cli.failures import CommandError
from varstack.cli.local_ignore import IgnoreFiles
from varstack.cli.local_inputs import read_bytes
from varstack.engine.bundle.dialects import Dialect, configuration_files, is_configuration
from varstack.engine.bundle.files import may_be_kept
from varstack.engine.bundle.installed import INSTALLED, RECORDS, InstalledModule, read_records
from varstack.engine.bundle.manifest import PathSpan
from varstack.engine.bundle.paths import from_root, from_top, is_dropped, is_metadata, is_well_formed

_DATA = ".terraform"
# A saved plan is a zip file that holds the variables' values and the state.
_ZIP, _PLAN_MEMBER = b"PK\x03\x04", b"tfplan"


def find_top(folder: Path, root: Path | None) -> Path:
    """`root` if it is given, else the git work tree that holds the folder, else the folder itself."""
    real = folder.resolve()
    if root is None:
        return next((path for path in (real, *real.parents) if (path / ".git").exists()), real)
    if not real.is_relative_to(root.resolve()):
        summary = f"{real} is not inside {root.resolve()}"
        raise CommandError("invalid_arguments", summary, "Give as --root a folder that holds the module.")
    return root.resolve()


class LocalFolders:
    """The files that a local root module can reach.

    Paths are from the root module's folder. `.terraform` stands for TF_DATA_DIR, if that is set.
    `overlay` has files of configuration that are laid over the root's own.
    """

    def __init__(self, folder: Path, top: Path, dialect: Dialect, overlay: Mapping[str, bytes]) -> None:
        self._overlay = overlay
        self.folder, self.top, self.dialect = folder.resolve(), top, dialect
        self.path = "/".join(self.folder.relative_to(top).parts)
        self._data = self.folder / (os.environ.get("TF_DATA_DIR") or _DATA)
        self._ignore = IgnoreFiles(top)
        self._configurations: dict[str, dict[str, bytes]] = {}

    @cached_property
    def records(self) -> Mapping[str, InstalledModule]:
        file = self.place(RECORDS)
        records = read_records(read_bytes(file) if file.is_file() else None)
        return {
            key: msgspec.structs.replace(record, dir=self._installed(record.dir))
            for key, record in records.items()
        }

    def _installed(self, folder: str) -> str:
        path, data = Path(os.path.normpath(self.folder / folder)), Path(os.path.normpath(self._data))
        return f"{_DATA}/{path.relative_to(data).as_posix()}" if path.is_relative_to(data) else folder

    def place(self, name: str) -> Path:
        """The file's path on the disk."""
        if name.startswith(INSTALLED):
            return self._data / name.removeprefix(f"{_DATA}/")
        return self.folder / name

    def shortest(self, path: str) -> str | None:
        name = from_top(path, self.path)
        return None if name is None else from_root(name, self.path)

    def real_folder(self, folder: str) -> str | None:
        if folder.startswith(INSTALLED):
            return folder
        return self.shortest(os.path.relpath(os.path.realpath(self.place(folder)), self.folder))

    def configuration(self, folder: str) -> dict[str, bytes]:
        files = self.own_files(folder)
        return {name: files[name] for name in configuration_files(files, self.dialect)}

    def own_files(self, folder: str) -> dict[str, bytes]:
        """The folder's configuration files, of either dialect.

        A child with an ignored one has none, as it is incomplete.
        """
        if folder not in self._configurations:
            names = self.own_names(folder)
            wanted = folder == "." or all(may_be_kept(name) and not self.ignores(name) for name in names)
            self._configurations[folder] = {name: read_bytes(self.place(name)) for name in names if wanted}
            self._configurations[folder] |= self._overlay if folder == "." else {}
        return self._configurations[folder]

    def own_names(self, folder: str) -> list[str]:
        """The names of the folder's configuration files.

        A broken link counts, so that it fails here as in Terraform.
        """
        return [
            name
            for name in self._entries("" if folder == "." else f"{folder}/")
            if is_configuration(name, Dialect.OPENTOFU)
            and (
                self.place(name).is_file()
                or (is_configuration(name, self.dialect) and not self.place(name).exists())
            )
            and not is_dropped(Path(os.path.realpath(self.place(name))).name)
        ]

    def names_in(self, span: PathSpan) -> Iterator[str]:
        """The files in the span, and each folder that is not looked into, with a slash at its end."""
        if span.suffix is None:
            if os.path.lexists(self.place(span.prefix)):
                yield span.prefix
            return
        pending = [span.prefix[: span.prefix.rfind("/") + 1]]
        while pending:
            for name in self._entries(pending.pop()):
                name = self.shortest(name) or name
                if not (path := self.place(name)).is_dir():
                    yield from [name] if span.holds(name) else []
                elif not span.meets(inside := f"{name}/") or name == ".":
                    continue
                elif path.is_symlink() or self.ignores(inside) or not os.access(path, os.R_OK | os.X_OK):
                    yield inside
                elif may_be_kept(inside):
                    pending.append(inside)
                elif any(span.holds(f"{inside}{file.name}") for file in path.rglob("*")):
                    yield inside

    def get(self, name: str, /) -> bytes | None:
        """The content of a file that is not configuration, or None if it may not be sent."""
        return read_bytes(self.place(name)) if self.may_send(name) else None

    def may_send(self, name: str) -> bool:
        path = self.place(name)
        if (
            not (is_well_formed(name.lstrip("./")) and may_be_kept(name))
            or is_metadata(name)
            or self.ignores(name)
        ):
            return False
        if name.endswith("/") or not path.is_file() or not os.access(path, os.R_OK) or is_plan(path):
            return False
        real = Path(os.path.realpath(path))
        if name.startswith(INSTALLED):
            return real.is_relative_to((self._data / "modules").resolve()) and not is_dropped(real.name)
        target = self.shortest(os.path.relpath(real, self.folder))
        return target is not None and not is_dropped(target) and not self.ignores(target)

    def is_linked(self, name: str) -> bool:
        """Whether a path in the root's folder leads through a link, or any path is one."""
        real = Path(os.path.realpath(self.place(name)))
        return real != Path(os.path.normpath(self.place(name))) and not name.startswith(INSTALLED)

    def ignores(self, name: str) -> bool:
        """Whether `.terraformignore` names the file.

        An installed child is never ignored, though `.terraform/` is.
        """
        return not name.startswith(INSTALLED) and self._ignore.ignores(
            (from_top(name, self.path) or "") + "/" * name.endswith("/")
        )

    def _entries(self, prefix: str) -> list[str]:
        if "\0" in prefix or not self.place(prefix).is_dir():
            return []
        return sorted(posixpath.join(prefix, path.name) for path in self.place(prefix).iterdir())


def is_plan(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(30 + len(_PLAN_MEMBER))
    return start.startswith(_ZIP) and start.endswith(_PLAN_MEMBER)
