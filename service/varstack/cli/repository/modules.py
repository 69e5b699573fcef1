"""A repository's root modules, as git has them."""

import gc
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from varstack.cli.api_types import DiagnosticView, Range
from varstack.cli.failures import CommandError
from varstack.cli.local_engine import as_documents
from varstack.cli.local_module import read_module
from varstack.cli.repository import git
from varstack.engine.bundle.files import Bundle
from varstack.engine.bundle.paths import from_root
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.module.loading import load_module
from varstack.engine.module.module import Module
from varstack.engine.syntax.parser import remembering_bodies
from varstack.model.exact_json import Document

_YOUNG_OBJECTS = 1_000_000
# The place of a diagnostic that is inside a value's own text.
_VALUE_TEXT = "<value>"


class Concealment(NamedTuple):
    sensitive: bool
    ephemeral: bool


@dataclass(frozen=True, slots=True)
class RootModule:
    """A root module as read from disk.

    `folder` is from the repository's top. `notes` say which children were not read.
    """

    folder: str
    bundle: Bundle
    variables: dict[str, Concealment]
    notes: list[DiagnosticView] = field(default_factory=list)

    def upload(self) -> Document:
        """The module as an item of `modules` in `POST /syncs`."""
        files = {name: data.decode() for name, data in self.bundle.files.items()}
        return {
            "files": files,
            "path": self.bundle.path,
            "dialect": self.bundle.dialect,
        }


@contextmanager
def reading_many_modules() -> Iterator[None]:
    """Speed up the reading of many modules: cache shared files, and collect garbage less often."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_YOUNG_OBJECTS, 100, 100)
    try:
        with remembering_bodies():
            yield
    finally:
        gc.set_threshold(*thresholds)


def read_root(
    top: Path,
    folder: str,
    dialect: str | None,
    limits: Limits,
    overlay: Mapping[str, bytes] | None = None,
    download: Path | None = None,
) -> tuple[RootModule, Module]:
    """Read and load one root module. Raises CommandError, whose diagnostics name files from `top`.

    `overlay` has the files that Terragrunt adds, and `download` is the top of its copy of a remote source.
    """
    real = (top / folder).resolve()
    root = None if any((above / ".git").exists() for above in (real, *real.parents)) else top
    local = read_module(top / folder, download or root, dialect, limits, overlay)
    files = {name: text.encode() for name, text in local.texts().items()}
    own = {from_root(name, local.bundle.path): name for name in files}
    # A developer's override.tf, for one. What `init` installed is meant to be read.
    in_git = [
        name for name in own if not (download or name.startswith(".terraform/") or name in (overlay or ()))
    ]
    for name in git.ignored(top / folder, in_git):
        del files[own[name]]
    bundle = Bundle(files, path=local.bundle.path, dialect=local.bundle.dialect)
    try:
        loaded = load_module(files, limits, path=bundle.path, dialect=bundle.dialect)
    except DiagnosticError as failure:
        diagnostics = [from_top(folder, diagnostic) for diagnostic in as_documents(failure.diagnostics)]
        raise CommandError("invalid_module", f"{folder} is not a valid module", "", diagnostics) from None
    variables = {
        name: Concealment(declaration.sensitive, declaration.ephemeral)
        for name, declaration in loaded.variables.items()
    }
    return RootModule(folder, bundle, variables, local.notes), loaded


def from_top(folder: str, diagnostic: DiagnosticView) -> DiagnosticView:
    """The diagnostic with its places, which are from the module's `folder`, from the repository's top."""

    def moved(where: Range) -> Range:
        if where["file"] == _VALUE_TEXT:
            return where
        return {**where, "file": posixpath.normpath(posixpath.join(folder, where["file"]))}

    result = diagnostic.copy()
    if "range" in result and "rule" not in result:
        result["range"] = moved(result["range"])
    # A rule is in no module's folder, so nothing else says whose file a default is in.
    if (
        "rule" in result
        and (source := result.get("source"))
        and source["kind"] == "default"
        and "name" in source
    ):
        result["source"] = {**source, "name": posixpath.normpath(posixpath.join(folder, source["name"]))}
    if declaration := result.get("declaration"):
        result["declaration"] = {**declaration, "range": moved(declaration["range"])}
    return result
