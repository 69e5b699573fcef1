"""Finding the folders that hold configuration, and telling root modules from the rest."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import automatic_files, read_bytes
from varstack.cli.repository.code import local_sources
from varstack.cli.repository.discovery import words
from varstack.cli.repository.discovery.workspaces import find_workspaces
from varstack.cli.repository.modules import read_root
from varstack.engine.budget import Budget
from varstack.engine.bundle.dialects import Dialect, is_configuration
from varstack.engine.bundle.installed import is_local
from varstack.engine.bundle.outline import Outline
from varstack.engine.limits import LimitError, Limits

EXAMPLE = "an example or a test"
_BACKEND = re.compile(
    rb'(?m)(?:^|\{)[ \t]*(?:backend[ \t]+"?\w+"?|cloud)[ \t]*\{|"(?:backend|cloud)"\s*:\s*[\[{]'
)
_SUBSTANCE = re.compile(rb'(?m)^[ \t]*"?(?:variable|resource|data|module|output|import)\b')
_RESOURCES = re.compile(rb"(?m)^[ \t]*(?:resource|module|import)\b")
_PROVIDER = re.compile(rb'(?m)^[ \t]*provider[ \t]+"?\w')


@dataclass(frozen=True, slots=True)
class Root:
    """A root module's folder.

    `parts` are its path from the top. One that `is_doubtful` counts only if a file is for it. One that
    `is_component` has an environment's word for a name, but is no environment. `workspaces` are those that
    it names, or None if it doesn't read its workspace.
    """

    parts: tuple[str, ...]
    declared: frozenset[str]
    required: frozenset[str]
    dialect: Dialect
    is_doubtful: bool
    is_component: bool = False
    workspaces: frozenset[str] | None = None

    @property
    def telling_parts(self) -> tuple[str, ...]:
        """The parts of its path that may name its environment."""
        return self.parts[:-1] if self.is_component else self.parts

    @property
    def path(self) -> str:
        return "/".join(self.parts) or "."

    def share_of(self, names: Collection[str]) -> float:
        """How many of the names it declares."""
        return len(self.declared.intersection(names)) / len(names) if names else 0


@dataclass(frozen=True, slots=True)
class _Folder:
    """A folder of configuration.

    `calls` and `links` are real paths: of its local children, and of the files that its own link to.
    """

    path: Path
    files: frozenset[Path]
    calls: frozenset[Path]
    links: frozenset[Path]
    has_backend: bool
    has_provider: bool
    has_substance: bool
    has_resources: bool


def find_roots(
    top: Path, files: Iterable[str], limits: Limits, terragrunts: Collection[str] = ()
) -> tuple[list[Root], dict[str, str]]:
    """The roots, and by path the reason for each other folder that might be taken for one.

    `terragrunts` are the folders of Terragrunt's units and their modules, which are no roots by themselves.
    """
    listed: dict[str, list[str]] = {}
    for file in files:
        if is_configuration(file, Dialect.OPENTOFU) and (top / file).is_file():
            listed.setdefault(posixpath.dirname(file) or ".", []).append(posixpath.basename(file))
    paths = [path for path in listed if (top / path).resolve() == top.resolve() / path]
    paths = [path for path in paths if not is_aside(top, path)] or ([] if terragrunts else paths)
    folders = {path: _read_folder(top / path, listed[path], limits) for path in paths}
    called = {child for folder in folders.values() for child in folder.calls}
    catalogues = {posixpath.dirname(path) for path in terragrunts if path in folders} - {""}
    linked = {target for folder in folders.values() for target in folder.links}
    roots, passed = (
        [],
        {path: EXAMPLE for path in listed if is_aside(top, path) and path not in folders},
    )
    for path, folder in folders.items():
        has_values = bool(automatic_files(folder.path))
        if path in terragrunts:
            continue
        if folder.path in called and not (folder.has_backend or (folder.has_provider and has_values)):
            continue
        if folder.files <= linked and not has_values and _is_only_linked_to(folder, folders.values()):
            continue
        if len(folder.links) == len(folder.files) == 1 and not (has_values or folder.has_resources):
            continue
        # A pipeline copies such a folder, with its values, over a root.
        if has_values and not folder.has_substance:
            continue
        try:
            root = _root(top, path, folders, has_values, limits)
            is_spare = posixpath.dirname(path) in catalogues and not (folder.has_backend or has_values)
            roots.append(replace(root, is_doubtful=True) if is_spare else root)
        except CommandError as failure:
            first = failure.lines()[0]
            where = f"{place['file']}:{place['line']}: " if (place := first.get("range")) else ""
            passed[path] = f"it cannot be loaded: {where}{first['summary']}"
    return roots, passed


def unlisted_roots(top: Path, files: Iterable[str], read: Collection[str]) -> list[str]:
    """The folders that seem to be root modules, apart from those whose real paths are in `read`.

    It parses nothing, so that a check can afford it.
    """
    listed: dict[str, list[Path]] = {}
    for file in files:
        if is_configuration(file, Dialect.OPENTOFU):
            listed.setdefault(posixpath.dirname(file) or ".", []).append(top / file)
    linked = {os.path.realpath(file) for own in listed.values() for file in own if file.is_symlink()}
    unread = {
        path: b"\n".join(
            read_bytes(file) for file in own if file.is_file() and os.path.realpath(file) not in linked
        )
        for path, own in listed.items()
        if os.path.realpath(top / path) not in read and not is_aside(top, path)
    }
    called = {child for path in unread for child in local_sources(top / path)}
    return [
        path
        for path, text in unread.items()
        if _SUBSTANCE.search(text)
        and (_BACKEND.search(text) or not ((top / path).resolve() in called or _is_among_modules(path)))
    ]


def _is_among_modules(path: str) -> bool:
    return any(words.tokens(part)[-1:] in (["modules"], ["module"]) for part in Path(path).parts[:-1])


def _is_only_linked_to(folder: _Folder, folders: Iterable[_Folder]) -> bool:
    """Whether a folder, whose files others link to, is there for that. An environment's may be a root too."""
    beneath = (other for other in folders if folder.path in other.path.parents)
    return not words.environment_in(folder.path.name) or any(other.links & folder.files for other in beneath)


def is_aside(top: Path, folder: str) -> bool:
    """Whether it is among examples or tests. `test` beside other environments' folders is one of them."""
    above = top
    for part in folder.split("/"):
        if words.is_example_folder(part) or part == "tests":
            return True
        if part == "test" and not words.holds_environments(above.name):
            others = (path.name for path in above.glob("*") if path.is_dir() and path.name != part)
            if not any(map(words.environment_in, others)):
                return True
        above /= part
    return False


def name_roots(roots: Collection[Root], top: Path) -> dict[Root, str]:
    """Name each root by the shortest end of its path that is unique, and is more than an environment or a
    region.
    """
    labels = {
        root: [part for part in root.parts if not words.is_generic(part)]
        or list(root.parts[-1:])
        or [top.resolve().name]
        for root in roots
    }
    ends = Counter(tuple(label[at:]) for label in labels.values() for at in range(len(label)))

    def shortest(label: list[str]) -> list[str]:
        for at in reversed(range(len(label))):
            tells = words.environment_in(label[at]) != label[at].lower() and not words.is_region(label[at])
            if tells and ends[tuple(label[at:])] == 1:
                return label[at:]
        return label

    taken: set[str] = set()
    return {root: words.unused(words.as_name(*shortest(label)), taken) for root, label in labels.items()}


def _read_folder(path: Path, names: list[str], limits: Limits) -> _Folder:
    real, texts = path.resolve(), {name: read_bytes(path / name) for name in names}
    try:
        sources = [
            span.prefix for call in Outline(".", texts, Budget(limits)).calls() for span in call.sources
        ]
    except LimitError:
        sources = []
    return _Folder(
        real,
        frozenset(real / name for name in names),
        frozenset(Path(os.path.realpath(real / source)) for source in sources if is_local(source)),
        frozenset((real / name).resolve() for name in names if (real / name).is_symlink()),
        any(map(_BACKEND.search, texts.values())),
        any(map(_PROVIDER.search, texts.values())),
        any(name.endswith(".json") or _SUBSTANCE.search(text) for name, text in texts.items()),
        any(name.endswith(".json") or _RESOURCES.search(text) for name, text in texts.items()),
    )


def _root(top: Path, path: str, folders: Mapping[str, _Folder], has_values: bool, limits: Limits) -> Root:
    folder, parts = folders[path], Path(path).parts
    dialect = "opentofu" if any(".tofu" in file.suffixes for file in folder.files) else None
    module, loaded = read_root(top, path, dialect, limits)
    is_nested = any(str(above) in folders for above in Path(path).parents[:-1]) and not folder.has_provider
    beside = [
        Path(other).name for other in folders if other != path and Path(other).parent == Path(path).parent
    ]
    is_component = (
        words.is_ambiguous(Path(path).name)
        and not words.holds_environments(Path(path).parent.name)
        and bool(beside)
        and not any(map(words.environment_in, beside))
    )
    variables = loaded.variables
    return Root(
        parts,
        frozenset(variables),
        frozenset(
            name
            for name, declaration in variables.items()
            if declaration.required and not declaration.ephemeral
        ),
        module.bundle.dialect,
        (is_nested or _is_among_modules(path)) and not (folder.has_backend or has_values),
        is_component,
        find_workspaces(folder.path, module.bundle.view(), limits),
    )
