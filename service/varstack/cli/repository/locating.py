"""Finding the line of a file that a diagnostic is about."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from varstack.cli.api_types import DiagnosticView, SourceView
from varstack.cli.local_engine import local_limits
from varstack.cli.output.statuses import deduplicate
from varstack.cli.repository.modules import from_top
from varstack.cli.repository.repository import Repository
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.resolution.tfvars import parse_tfvars
from varstack.engine.syntax import tree

_STEP = re.compile(r'\.(?P<name>[^.\[]+)|\[(?P<index>\d+)\]|\[(?P<key>"(?:[^"\\]|\\.)*")\]')


def located(repository: Repository, diagnostics: Iterable[DiagnosticView]) -> list[DiagnosticView]:
    """The diagnostics, deduplicated, with their lines and with paths from the repository's top."""
    advised = (
        with_file_to_edit(repository, problem, problem.get("environment", ""), problem.get("module", ""))
        for problem in diagnostics
    )
    with_line_numbers = (with_lines(repository, diagnostic) for diagnostic in advised)
    return deduplicate(
        from_top(root.folder, diagnostic)
        if (root := repository.module_named(diagnostic.get("module") or ""))
        else diagnostic
        for diagnostic in with_line_numbers
    )


def with_file_to_edit(
    repository: Repository, problem: DiagnosticView, environment: str, module: str
) -> DiagnosticView:
    """The diagnostic, with advice for a repository in place of the service's if a value is missing."""
    if problem["code"] != "missing_required" or problem.get("address") or not repository.module_named(module):
        return problem
    where = repository.file_for(environment, module) or f"a file of values for {environment}"
    advice = f"Set it in {where}. If the pipeline gives it, add it to the module's `supplied`."
    return problem | {"detail": advice, "advice": advice}


def with_lines(repository: Repository, diagnostic: DiagnosticView) -> DiagnosticView:
    """The diagnostic with a `line` in each source that is one of the repository's files."""

    def placed(variable: str, source: SourceView, path: str) -> SourceView:
        where = repository.line_of(source.get("environment", ""), source.get("name", ""), variable)
        if "line" in source or not where or where.file != source.get("file"):
            return source
        attribute = _attributes(repository.config.top / where.file).get(variable) if path else None
        return source | {"line": _line_within(attribute, path) if attribute else where.line}

    diagnostic = diagnostic.copy()
    if diagnostic.get("source"):
        variable = diagnostic.get("variable", "")
        path = "" if diagnostic.get("address") else diagnostic.get("path") or ""
        diagnostic["source"] = placed(variable, diagnostic["source"], path.removeprefix(variable))
    if sources := diagnostic.get("input_sources"):
        diagnostic["input_sources"] = {name: placed(name, source, "") for name, source in sources.items()}
    return diagnostic


@lru_cache(maxsize=1)
def _parsed(name: str, text: str) -> Mapping[str, tree.Attribute]:
    return parse_tfvars(name, text, Budget(local_limits()))


def _attributes(path: Path) -> Mapping[str, tree.Attribute]:
    """The attributes of a tfvars file.

    Empty if it can't be parsed, and an entry is then placed at its first line.
    """
    try:
        return _parsed(path.name, path.read_text("utf-8-sig"))
    except (OSError, UnicodeError, DiagnosticError):
        return {}


def _line_within(attribute: tree.Attribute, path: str) -> int:
    """The line of a path such as `[2].cidr`, or of as much of it as the value spells out."""
    node, line, position = attribute.expression, attribute.range.line, 0
    while step := _STEP.match(path, position):
        position = step.end()
        if isinstance(node, tree.TupleExpression) and step["index"] and int(step["index"]) < len(node.items):
            node = node.items[int(step["index"])]
            line = node.range.line
        elif isinstance(node, tree.ObjectExpression) and not step["index"]:
            key = step["name"] or json.loads(step["key"])
            items = [
                item
                for item in node.items
                if isinstance(item.key, tree.StringLiteral) and item.key.value == key
            ]
            if not items:
                break
            node, line = items[-1].value, items[-1].key.range.line
        else:
            break
    return line
