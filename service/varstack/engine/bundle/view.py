"""A bundle as Terraform would see it from the root's folder."""

import posixpath
from collections.abc import Iterator, Mapping

from varstack.engine.bundle.dialects import Dialect, configuration_files
from varstack.engine.bundle.installed import INSTALLED, RECORDS, InstalledModule, is_local, read_records
from varstack.engine.bundle.manifest import MANIFEST, PathSpan, read_manifest
from varstack.engine.bundle.paths import from_root, from_top, is_dropped
from varstack.lazy import cached_property


class BundleView(Mapping[str, bytes]):
    """The files by their shortest paths from the root's folder, such as `../modules/db/main.tf`.

    `files` are by path from the bundle's top, where `path` names that folder.
    """

    def __init__(
        self, files: Mapping[str, bytes], path: str = "", dialect: Dialect = Dialect.TERRAFORM
    ) -> None:
        self.path, self.dialect = path, dialect
        self._files = {from_root(name, path): data for name, data in files.items()}
        self.manifest = read_manifest(self._files.pop(MANIFEST, None))
        self._records = self._files.pop(RECORDS, None)

    def __getitem__(self, name: str) -> bytes:
        return self._files[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    @cached_property
    def records(self) -> dict[str, InstalledModule]:
        return read_records(self._records)

    def shortest(self, path: str) -> str | None:
        """A path from the root's folder as this view spells it. None if it leads out of the bundle."""
        name = from_top(path, self.path)
        return None if name is None else from_root(name, self.path)

    def configuration(self, folder: str) -> dict[str, bytes]:
        """The files that make the module in the folder, in order. The root's folder is `.`."""
        names = self._configurations.get(self.shortest(folder) or "/", ())
        return {name: self._files[name] for name in names}

    def real_folder(self, folder: str) -> str | None:
        return self.shortest(self.manifest.folders.get(folder, folder))

    def names_in(self, span: PathSpan) -> list[str]:
        if span.suffix is None:
            return [span.prefix] if span.prefix in self._files else []
        return [name for name in self._files if span.holds(name)]

    def child(self, folder: str, key: str, source: str) -> str | None:
        """The folder of the child that the module in `folder` calls, if the bundle has it.

        `key` is the names of the calls from the root to the child, with dots between.
        """
        if is_local(source):
            target = posixpath.normpath(posixpath.join(folder, source.replace("\\", "/")))
            target = self.manifest.folders.get(self.shortest(target) or target, target)
        elif (record := self.records.get(key)) and record.is_from(source):
            target = posixpath.normpath(record.dir)
        else:
            return None
        return target if self.shortest(target) in self._configurations else None

    def has_all(self, span: PathSpan) -> bool:
        """Whether a file of the span that is not in the bundle is not on the disk either."""
        example = span.prefix if span.suffix is None else f"{span.prefix}*{span.suffix}"
        if is_dropped(example.removeprefix(INSTALLED)):
            return False
        # From above, it could match the root's own files, by other paths than they have here.
        if span.deep and posixpath.dirname(span.prefix).endswith(".."):
            return False
        installed = example.startswith(INSTALLED)
        searched = (span for span in self.manifest.searched if span.prefix.startswith(INSTALLED) == installed)
        unread = (name for name in self.manifest.unread if not (installed and name == ".terraform/"))
        return any(searched_span.includes(span) for searched_span in searched) and not any(
            map(span.meets, unread)
        )

    @cached_property
    def _configurations(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for name in configuration_files(self._files, self.dialect):
            folders.setdefault(posixpath.dirname(name) or ".", []).append(name)
        return folders
