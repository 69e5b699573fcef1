"""What a root module reaches: its children, to any depth, and the files that any of them may read."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from varstack.engine.budget import Budget
from varstack.engine.bundle.installed import InstalledModule, is_local
from varstack.engine.bundle.manifest import PathSpan
from varstack.engine.bundle.outline import ChildCall, Outline
from varstack.engine.limits import LimitError, Limits


class Folders(Protocol):
    """Access to the folders of a disk or an upload. Paths are from the root's folder, which is `.`."""

    @property
    def records(self) -> Mapping[str, InstalledModule]: ...

    def shortest(self, path: str) -> str | None:
        """The path in its shortest form, or None if it leads outside."""

    def real_folder(self, folder: str) -> str | None:
        """The shortest path to where a link leads, or to the folder itself."""

    def configuration(self, folder: str) -> Mapping[str, bytes]: ...

    def names_in(self, span: PathSpan) -> Iterable[str]: ...

    def get(self, name: str, /) -> bytes | None: ...


class Obstacle(Enum):
    OUTSIDE = auto()
    NO_FILES = auto()
    NOT_INSTALLED = auto()
    OUTDATED = auto()
    NOT_FIXED = auto()


@dataclass(frozen=True, slots=True)
class UnreadChild:
    """A child module that was not read. `folder` is where a local one was looked for."""

    key: str
    obstacle: Obstacle
    folder: str = ""


@dataclass(slots=True)
class Reach:
    """The folders and files that a root reaches.

    `links` has each child's folder that is really elsewhere, and `passed` every folder on the way.
    """

    folders: set[str] = field(default_factory=set)
    spans: set[PathSpan] = field(default_factory=set)
    records: dict[str, InstalledModule] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    passed: set[str] = field(default_factory=set)
    unread: list[UnreadChild] = field(default_factory=list)


def find_reach(tree: Folders, limits: Limits) -> Reach:
    """Follow the root's calls and file reads.

    A folder that overspends its own budget is followed no further.
    """
    return _Walk(tree, limits).run()


class _Walk:
    def __init__(self, tree: Folders, limits: Limits) -> None:
        self._tree, self._limits = tree, limits
        self._reach = Reach()
        self._calls: dict[str, list[ChildCall]] = {}
        self._steps_left = limits.check_steps

    def run(self) -> Reach:
        # A folder's key matters only on the way to an installed child. Elsewhere one visit is enough.
        keys = {key[:at] for key in self._tree.records for at, char in enumerate(f"{key}.") if char == "."}
        pending, seen = [(".", "")], {(".", "")}
        for folder, key in pending:
            for call in self._calls_in(folder):
                inner = f"{key}.{call.name}" if key else call.name
                for child in self._children(folder, inner, call):
                    if (visit := (child, inner if inner in keys else "")) not in seen:
                        seen.add(visit)
                        pending.append((child, inner))
        return self._reach

    def _calls_in(self, folder: str) -> list[ChildCall]:
        if folder not in self._calls:
            self._reach.folders.add(folder)
            self._calls[folder] = []
            budget = Budget(self._limits)
            outline = Outline(folder, self._tree.configuration(folder), budget)
            with suppress(LimitError):
                self._calls[folder] += outline.calls()
                self._add_reads(outline)
            self._spend(self._limits.evaluation_steps - budget.steps_left)
        self._spend(len(self._calls[folder]))
        return self._calls[folder]

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise self._limits.exceeded("check_steps", "finding the module's children takes too much work")

    def _add_reads(self, outline: Outline) -> None:
        templates = {
            span
            for function, written in outline.reads()
            if (span := self._add(written)) and function == "templatefile"
        }
        for name in {name for span in templates if span.suffix != "" for name in self._names_in(span)}:
            for _, written in outline.template_reads(name, self._tree.get(name) or b""):
                self._add(written)

    def _add(self, written: PathSpan) -> PathSpan | None:
        if span := self._shortest(written):
            self._reach.spans.add(span)
        return span

    def _shortest(self, span: PathSpan) -> PathSpan | None:
        if span.prefix.startswith("~") or "\0" in span.prefix:
            return None
        folder, start = (span.prefix, "") if span.suffix is None else posixpath.split(span.prefix)
        if (shortest := self._tree.shortest(folder)) is None:
            return None
        self._reach.passed.add(posixpath.normpath(folder))
        if span.suffix is None:
            return PathSpan(shortest)
        return PathSpan(start if shortest == "." else f"{shortest}/{start}", span.suffix, span.deep)

    def _names_in(self, span: PathSpan) -> list[str]:
        names = list(self._tree.names_in(span))
        self._spend(len(names) + self._limits.archive_files // 10 * (span.suffix is not None))
        return names

    def _children(self, folder: str, key: str, call: ChildCall) -> list[str]:
        targets = [target for source in call.sources for target in self._look_for(folder, key, source, call)]
        children = [target for target in targets if isinstance(target, str)]
        if not children:
            obstacles = (child for child in targets if isinstance(child, UnreadChild))
            self._reach.unread.append(next(obstacles, UnreadChild(key, Obstacle.NOT_FIXED)))
        return children

    def _look_for(
        self, folder: str, key: str, source: PathSpan, call: ChildCall
    ) -> Iterator[str | UnreadChild]:
        record = self._tree.records.get(key)
        if is_local(source.prefix):
            path = posixpath.join(folder, source.prefix.replace("\\", "/"))
            if source.suffix is None:
                yield self._enter(key, posixpath.normpath(path))
            elif span := self._shortest(PathSpan(path, "", deep=True)):
                folders = sorted({posixpath.dirname(name) for name in self._names_in(span)})
                yield from (self._enter(key, folder) for folder in folders if folder.endswith(source.suffix))
        elif record is None:
            yield UnreadChild(key, Obstacle.NOT_INSTALLED if source.prefix else Obstacle.NOT_FIXED)
        elif source.suffix is None and not (record.is_from(source.prefix) and record.satisfies(call.version)):
            yield UnreadChild(key, Obstacle.OUTDATED)
        elif isinstance(child := self._enter(key, posixpath.normpath(record.dir)), str):
            self._reach.records[key] = InstalledModule(key, child, record.source, record.version)
            yield child
        else:
            yield UnreadChild(key, Obstacle.NOT_INSTALLED)

    def _enter(self, key: str, folder: str) -> str | UnreadChild:
        shortest = self._tree.shortest(folder)
        if shortest is None or (real := self._tree.real_folder(shortest)) is None:
            return UnreadChild(key, Obstacle.OUTSIDE, folder)
        if not self._tree.configuration(real):
            return UnreadChild(key, Obstacle.NO_FILES, folder)
        self._reach.passed.add(folder)
        if real != shortest:
            self._reach.links[shortest] = real
        return real
