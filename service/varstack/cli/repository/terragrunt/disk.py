"""The checkout, as Terragrunt's configuration may read it."""

import os
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.repository import git
from varstack.engine.limits import Limits
from varstack.engine.terragrunt.files import PathKind, parents


class CheckoutDisk:
    """A work tree without what git ignores, which may be secret, and without what links out of it."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        tree = git.work_tree(folder)
        self.top, self._limits = str(tree), limits
        self._ignored = {str(tree / name) for name in git.ignored_beneath(tree)}
        self._kinds: dict[str, PathKind] = {}

    def kind(self, path: str) -> PathKind:
        if path not in self._kinds:
            self._kinds[path] = self._kind(path)
        return self._kinds[path]

    def read(self, path: str) -> bytes:
        if os.path.getsize(path) > self._limits.request_bytes:  # noqa: PTH202
            raise CommandError("limit_exceeded", f"{path} is too large", self._limits.stated("request_bytes"))
        return read_bytes(Path(path))

    def _kind(self, path: str) -> PathKind:
        if "\0" in path:
            return PathKind.MISSING
        real = os.path.realpath(path)
        if not Path(real).is_relative_to(self.top):
            return PathKind.WITHHELD
        if not (os.path.isfile(real) or os.path.isdir(real)):  # noqa: PTH112, PTH113
            return PathKind.MISSING
        if ".git" in real.removeprefix(self.top).split("/") or not self._ignored.isdisjoint(
            (path, real, *parents(real))
        ):
            return PathKind.WITHHELD
        return PathKind.FOLDER if Path(real).is_dir() else PathKind.FILE
