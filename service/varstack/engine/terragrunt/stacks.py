"""The units that a `terragrunt.stack.hcl` would generate."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from varstack.engine.diagnostics import DiagnosticError, Range
from varstack.engine.syntax import tree
from varstack.engine.terragrunt.evaluating import FileEvaluator
from varstack.engine.terragrunt.files import STACK_FILE, STACK_FOLDER, ConfigFiles, PathKind, joined
from varstack.engine.terragrunt.units import ConfigReader

_DEEPEST_STACK = 10
_MOST_GENERATED = 20_000
_REMOTE = re.compile(r"[\w+.-]+::?|git@|(?:github\.com|gitlab\.com|bitbucket\.org)/|[\w.-]+\.amazonaws\.com/")


class StackUnit(NamedTuple):
    """The folder that a stack gives a unit. `obstacle` says why it can't be read, if it can't.

    `passed_over` has the place of each reason for an unknown in its stacks.
    """

    folder: str
    obstacle: str | None = None
    passed_over: tuple[tuple[Range, str], ...] = ()


def is_remote(source: str) -> bool:
    return bool(_REMOTE.match(source))


def expand_stack(files: ConfigFiles, path: str, depth: int = 0) -> list[StackUnit]:
    """Lay the stack's units and stacks over the files, and give each unit. Raises DiagnosticError."""
    reader = ConfigReader(files, folder := posixpath.dirname(path))
    file = reader.open(path, folder, {})
    file.evaluate_locals()
    units = list(_units(file, depth))
    if reader.session.errors:
        raise DiagnosticError(*reader.session.errors)
    return [unit._replace(passed_over=(*reader.session.passed_over, *unit.passed_over)) for unit in units]


def _units(file: FileEvaluator, depth: int) -> Iterator[StackUnit]:
    files, folder = file.files, file.place.folder
    if file.blocks("include"):
        yield StackUnit(folder, "a stack's include is not supported")
    for block in (*file.blocks("unit"), *file.blocks("stack")):
        target, is_bare = (
            file.text(file.setting(block.body, "path")),
            file.flag(block.body, "no_dot_terragrunt_stack"),
        )
        if target is None or is_bare is None:
            yield StackUnit(folder, f"the path at {block.header_range} is not known")
            continue
        target = joined(folder if is_bare else joined(folder, STACK_FOLDER), target)
        if obstacle := _copy(file, block, target):
            yield StackUnit(target, obstacle)
        elif block.type == "unit":
            yield StackUnit(target, None if files.unit_file(target) else "its source has no terragrunt.hcl")
        elif depth < _DEEPEST_STACK and files.kind(joined(target, STACK_FILE)) is PathKind.FILE:
            yield from expand_stack(files, joined(target, STACK_FILE), depth + 1)
        else:
            yield StackUnit(
                target, f"its source has no {STACK_FILE}, or stacks are nested over {_DEEPEST_STACK} deep"
            )


def _copy(file: FileEvaluator, block: tree.Block, target: str) -> str | None:
    """Make the target stand for the block's source, or say why it can't."""
    files, source = file.files, file.text(file.setting(block.body, "source"))
    if block.body.blocks or "enabled" in block.body.attributes:
        return "a stack's autoinclude, expansion and enabled are not supported"
    if source is None or is_remote(source):
        return "its stack takes it from a source that is remote, or not known"
    if len(files.copies) >= _MOST_GENERATED:
        return f"the stacks generate over {_MOST_GENERATED:,} folders"
    files.copies[target] = files.real(joined(file.place.folder, source))
    if values := file.setting(block.body, "values"):
        files.stack_values[target] = values
    return None
