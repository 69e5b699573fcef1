"""The files that a Terragrunt configuration can see, with the folders that its stacks would generate."""

import posixpath
from collections.abc import Iterator
from enum import Enum, auto
from typing import Protocol

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.syntax import tree
from varstack.engine.syntax.json_syntax import Schema, parse_json_body
from varstack.engine.syntax.parser import parse_body
from varstack.engine.values.value import Value

# In the order in which Terragrunt looks for them.
UNIT_FILES = ("terragrunt.hcl.json", "terragrunt.hcl")
STACK_FILE = "terragrunt.stack.hcl"
STACK_FOLDER = ".terragrunt-stack"
_NAMED = Schema(labels=1)
_BLOCKS = {
    "locals": Schema(attributes_only=True),
    "terraform": Schema(blocks={"extra_arguments": _NAMED}, open_ended=True),
    "dependencies": Schema(),
    "dependency": _NAMED,
    "generate": _NAMED,
}
# An `include` may have a name or none.
_JSON_SCHEMAS = (
    Schema(blocks={**_BLOCKS, "include": _NAMED}),
    Schema(blocks={**_BLOCKS, "include": Schema()}),
)


class PathKind(Enum):
    FILE = auto()
    FOLDER = auto()
    MISSING = auto()
    # It is there, but may not be read: git ignores it, or it lies outside the repository.
    WITHHELD = auto()


class Disk(Protocol):
    """A checkout. Paths are absolute and clean, and `top` is the work tree's."""

    @property
    def top(self) -> str: ...

    def kind(self, path: str) -> PathKind: ...

    def read(self, path: str) -> bytes: ...


class ConfigFiles:
    """A checkout as Terragrunt would see it once its stacks are generated. Each file is parsed once.

    Diagnostics name files from `base`. `read_paths` has the real path of each file that was read.
    """

    def __init__(self, disk: Disk, base: str, limits: Limits) -> None:
        self.top, self.base, self.limits = disk.top, base, limits
        self.read_paths: set[str] = set()
        self.stack_values: dict[str, Value] = {}
        self.copies: dict[str, str] = {}
        self._disk = disk
        self._bodies: dict[str, tree.Body | DiagnosticError] = {}

    def real(self, path: str) -> str:
        """Where a path is on the disk, if it lies in a folder that a stack would copy."""
        for folder in (path, *parents(path)) if self.copies else ():
            if folder in self.copies:
                return self.copies[folder] + path.removeprefix(folder)
        return path

    def name(self, path: str) -> str:
        return posixpath.relpath(self.real(path), self.base)

    def kind(self, path: str) -> PathKind:
        return self._disk.kind(self.real(path))

    def read(self, path: str) -> bytes:
        self.read_paths.add(real := self.real(path))
        return self._disk.read(real)

    def unit_file(self, folder: str) -> str | None:
        paths = (joined(folder, name) for name in UNIT_FILES)
        return next((path for path in paths if self.kind(path) is PathKind.FILE), None)

    def body(self, path: str) -> tree.Body:
        """The parsed file. Raises DiagnosticError."""
        if (real := self.real(path)) not in self._bodies:
            try:
                self._bodies[real] = self._parse(self.name(path), self.read(path).decode(errors="replace"))
            except DiagnosticError as failure:
                self._bodies[real] = failure
        if isinstance(body := self._bodies[real], DiagnosticError):
            raise DiagnosticError(*body.diagnostics)
        return body

    def _parse(self, name: str, text: str) -> tree.Body:
        if not name.endswith(".json"):
            return parse_body(text, name, Budget(self.limits))
        try:
            return parse_json_body(text, name, _JSON_SCHEMAS[0], Budget(self.limits))
        except DiagnosticError:
            return parse_json_body(text, name, _JSON_SCHEMAS[1], Budget(self.limits))


def joined(folder: str, path: str) -> str:
    """The clean, absolute form of a path that may be from the folder."""
    return "/" + posixpath.normpath(posixpath.join(folder, path)).lstrip("/")


def parents(path: str) -> Iterator[str]:
    while (above := posixpath.dirname(path)) != path:
        yield (path := above)
