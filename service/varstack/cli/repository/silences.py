"""Reading the `varstack:ignore` comments in a repository's files."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from varstack.cli.api_types import DiagnosticView
from varstack.cli.local_engine import local_limits
from varstack.cli.output.diagnostics import make_diagnostic
from varstack.cli.repository.config import Config
from varstack.cli.repository.modules import RootModule
from varstack.cli.repository.toml_file import line_range
from varstack.cli.transfer.set_reader import SetReader
from varstack.engine.budget import Budget
from varstack.engine.bundle.paths import from_root
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.suggestions import did_you_mean
from varstack.engine.syntax import tree
from varstack.engine.syntax.parser import parse_body
from varstack.model.exact_json import Document
from varstack.model.lints.settings import LINT_CODES
from varstack.model.repositories.units import is_unit_set
from varstack.model.resolution.leaves import Keys
from varstack.model.sets.paths import spell_path

_MARKER = b"varstack:ignore"
_COMMENT = re.compile(r"(?:#|//)[ \t]*varstack:ignore\b[ \t]*((?:\w+(?:[ \t]*,[ \t]*\w+)*)?)")
_ONLY_COMMENT = re.compile(r"\s*(?:#|//)")


def read_silences(
    config: Config, values: SetReader, modules: Mapping[str, RootModule]
) -> tuple[list[Document], list[DiagnosticView]]:
    """The comments as `lint.silenced` of `POST /syncs`, and a warning for each that names no lint."""
    silences: list[Document] = []
    warnings: list[DiagnosticView] = []
    secrets = {name for root in modules.values() for name, marks in root.variables.items() if any(marks)}
    for content in values.contents.sets.values():
        secrets.update(name for name, entry in content["variables"].items() if entry.get("sensitive"))
    for file in sorted({where.file for where in values.lines.values()}):
        with suppress(OSError, DiagnosticError):
            for code, line, body in _comments(file, (config.top / file).read_bytes(), warnings):
                inputs = {
                    name
                    for (place, name), where in values.lines.items()
                    if is_unit_set(place) and (where.file, where.line) == (file, line)
                }
                silences += ({"code": code, "file": file, "path": name} for name in sorted(inputs))
                for name, attribute in body.attributes.items():
                    if attribute.range.line <= line <= attribute.range.end_line:
                        # The keys inside a secret are as secret as its value.
                        is_whole = line == attribute.range.line or name in secrets or code == "secret_in_file"
                        paths = [()] if is_whole else _keys_at(attribute.expression, line)
                        silences += (
                            {"code": code, "file": file, "path": spell_path(name, keys)} for keys in paths
                        )
    for module, root in modules.items():
        for name, data in root.bundle.files.items():
            if name.endswith((".tf", ".tofu")) and "/" not in (own := from_root(name, root.bundle.path)):
                for code, line, body in _comments(posixpath.join(root.folder, own), data, warnings):
                    silences += (
                        {"code": code, "module": module, "path": block.labels[0]}
                        for block in body.blocks
                        if block.type == "variable" and block.range.line <= line <= block.range.end_line
                    )
    return silences, warnings


def _comments(file: str, data: bytes, warnings: list[DiagnosticView]) -> Iterator[tuple[str, int, tree.Body]]:
    """Each comment's code, the line that it stands beside or above, and the parsed file."""
    if _MARKER not in data:
        return
    text = data.decode("utf-8-sig", errors="replace")
    body, waiting = parse_body(text, file, Budget(local_limits())), []
    for number, line in enumerate(text.split("\n"), 1):
        comment = _COMMENT.search(line)
        for code in re.split(r"\s*,\s*", comment[1]) if comment else ():
            if code in LINT_CODES:
                waiting.append(code)
            else:
                detail = did_you_mean(code, LINT_CODES) or f"The lints are {', '.join(LINT_CODES)}."
                warning = make_diagnostic("warning", "unknown_lint", "this comment names no lint", detail)
                warnings.append(warning | {"range": line_range(file, number)})
        if not _ONLY_COMMENT.match(line):
            yield from ((code, number, body) for code in waiting)
            waiting = []


def _keys_at(node: tree.Expression, line: int) -> list[Keys]:
    """The paths of the outermost parts that begin on the line."""
    parts: list[tuple[str | int, int, tree.Expression]] = []
    if isinstance(node, tree.TupleExpression):
        parts = [(index, item.range.line, item) for index, item in enumerate(node.items)]
    elif isinstance(node, tree.ObjectExpression):
        parts = [
            (item.key.value, item.key.range.line, item.value)
            for item in node.items
            if isinstance(item.key, tree.StringLiteral)
        ]
    return [
        (key, *keys)
        for key, start, part in parts
        if start <= line <= part.range.end_line
        for keys in ([()] if start == line else _keys_at(part, line))
    ]
