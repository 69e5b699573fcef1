"""A module version: an immutable bundle of files."""

from dataclasses import dataclass

from varstack.model.stamps import Stamp


@dataclass(frozen=True, slots=True)
class ModuleVersion:
    """What is known of a version without reading its files.

    `path` is the root's folder in the bundle. A version that the release a80419d stored has no `dialect`.
    """

    module: str
    version: str
    stamp: Stamp
    path: str = ""
    dialect: str | None = None

    def __str__(self) -> str:
        return f"{self.module} {self.version}"


@dataclass(frozen=True, slots=True)
class Declared:
    """A module version's declaration of a name, and whether that is sensitive or ephemeral."""

    module: str
    version: str
    variable: str
    sensitive: bool
    ephemeral: bool
