"""A module in its place in the tree of calls, before `count` and `for_each` make instances of it."""

import posixpath
from dataclasses import dataclass, replace

from varstack.engine.diagnostics import Diagnostic, Range
from varstack.engine.module.definitions import ModuleCall
from varstack.engine.module.folder import Folder

# The names of the calls that lead from the root to a module.
CallPath = tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class StaticModule:
    """A module in the tree of calls.

    `location` is its folder, as `path.module` gives it. The root has no `parent` and no `call`.
    """

    folder: Folder
    location: str = "."
    path: CallPath = ()
    parent: "StaticModule | None" = None
    call: ModuleCall | None = None

    def address(self, *inside: str) -> str:
        """An address from the root, such as `module.a.module.b.var.x`."""
        return ".".join([*(f"module.{name}" for name in self.path), *inside])

    def place(self, where: Range) -> Range:
        """The range, with its file named from the root's folder."""
        if self.location == "." or where.file not in self.folder.files:
            return where
        return replace(where, file=posixpath.join(self.location, where.file))

    def placed(self, diagnostic: Diagnostic) -> Diagnostic:
        """A diagnostic about one of its files, as the root tells it. Only a root's variable is named."""
        if self.parent is None:
            return diagnostic
        where = diagnostic.range and self.place(diagnostic.range)
        return replace(diagnostic, range=where, variable=None)
