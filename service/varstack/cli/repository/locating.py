"""Finding the line of a file that a diagnostic is about."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from varstack.cli.local_engine import local_limits
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.statuses import told_once
from varstack.cli.repository.modules import from_top
from varstack.cli.repository.repository import Repository
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.resolution.tfvars import parse_tfvars
from varstack.engine.syntax import tree
from varstack.model.exact_json import Document

_STEP = re.compile(r'\.(?P<name>[^.\[]+)|\[(?P<index>\d+)\]|\[(?P<key>"(?:[^"\\]|\\.)*")\]')


def show_located(repository: Repository, diagnostics: Iterable[Document]) -> None:
    show_diagnostics(located(repository, diagnostics), str(repository.config.top))


def located(repository: Repository, diagnostics: Iterable[Document]) -> list[Document]:
    """Each told once, with every place from the repository's top."""
    found = (with_lines(repository, each) for each in diagnostics)
    return told_once(
        from_top(root.folder, each) if (root := repository.module_named(each.get("module") or "")) else each
        for each in found
    )


def with_lines(repository: Repository, found: Document) -> Document:
    """The diagnostic with a `line` in each source that is one of the repository's files."""

    def placed(variable: str, source: Document, path: str) -> Document:
        where = repository.line_of(source.get("environment", ""), source.get("name", ""), variable)
        if "line" in source or not where or where.file != source.get("file"):
            return source
        attribute = _attributes(repository.config.top / where.file).get(variable) if path else None
        return source | {"line": _line_within(attribute, path) if attribute else where.line}

    found = dict(found)
    if found.get("source"):
        variable = found.get("variable", "")
        path = "" if found.get("address") else found.get("path") or ""
        found["source"] = placed(variable, found["source"], path.removeprefix(variable))
    if sources := found.get("input_sources"):
        found["input_sources"] = {name: placed(name, source, "") for name, source in sources.items()}
    return found


@lru_cache(maxsize=1)
def _parsed(name: str, text: str) -> Mapping[str, tree.Attribute]:
    return parse_tfvars(name, text, Budget(local_limits()))


def _attributes(path: Path) -> Mapping[str, tree.Attribute]:
    """Empty for a file that isn't tfvars in UTF-8, whose entries are then placed at their first lines."""
    try:
        return _parsed(path.name, path.read_text("utf-8-sig"))
    except (OSError, UnicodeError, DiagnosticError):
        return {}


def _line_within(attribute: tree.Attribute, path: str) -> int:
    """As far along a path such as `[2].cidr` as the value is spelt out."""
    node, line, position = attribute.expression, attribute.range.line, 0
    while step := _STEP.match(path, position):
        position = step.end()
        if isinstance(node, tree.TupleExpression) and step["index"] and int(step["index"]) < len(node.items):
            node = node.items[int(step["index"])]
            line = node.range.line
        elif isinstance(node, tree.ObjectExpression) and not step["index"]:
            key = step["name"] or json.loads(step["key"])
            items = [
                each
                for each in node.items
                if isinstance(each.key, tree.StringLiteral) and each.key.value == key
            ]
            if not items:
                break
            node, line = items[-1].value, items[-1].key.range.line
        else:
            break
    return line
