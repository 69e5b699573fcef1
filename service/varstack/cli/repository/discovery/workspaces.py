"""The workspaces that a root module names: the keys that it picks by `terraform.workspace`, and the names
that it compares that with.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import automatic_files, read_text
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.resolution.tfvars import parse_tfvars
from varstack.engine.syntax import tree
from varstack.engine.syntax.parser import parse_body
from varstack.engine.syntax.walking import walk

DEFAULT_WORKSPACE = "default"
_WORKSPACE = b"terraform.workspace"
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,89}", re.ASCII)
_RESPELLING = ("lower", "replace", "trimspace", "tostring")
_MOST_STEPS = 20


def find_workspaces(folder: Path, files: Mapping[str, bytes], limits: Limits) -> frozenset[str] | None:
    """The names, or None if the module doesn't read its workspace. `files` are by path from its folder."""
    if not any(_WORKSPACE in data for data in files.values()):
        return None
    by_folder: dict[str, list[tree.Body]] = {}
    for name, data in files.items():
        if name.endswith((".tf", ".tofu")) and ("/" not in name or _WORKSPACE in data):
            with suppress(DiagnosticError):
                body = parse_body(data.decode(errors="replace"), name, Budget(limits))
                by_folder.setdefault(name.rpartition("/")[0], []).append(body)
    root = _Folder(by_folder.pop("", []), _automatic_values(folder, limits))
    keys = {*root.picked(), *root.in_file_names(folder)}
    compared = {
        name for part in (root, *(_Folder(own, {}) for own in by_folder.values())) for name in part.compared()
    }
    # A comparison names only the exception.
    names = keys or (compared and compared | {DEFAULT_WORKSPACE})
    return frozenset(filter(_NAME.fullmatch, names | compared - {DEFAULT_WORKSPACE}))


def _automatic_values(folder: Path, limits: Limits) -> dict[str, tree.Expression]:
    values: dict[str, tree.Expression] = {}
    for name in automatic_files(folder):
        with suppress(DiagnosticError, CommandError):
            attributes = parse_tfvars(name, read_text(folder / name), Budget(limits))
            values |= {variable: attribute.expression for variable, attribute in attributes.items()}
    return values


class _Folder:
    """The expressions of one module, and what its variables and locals are as written."""

    def __init__(self, bodies: list[tree.Body], values: Mapping[str, tree.Expression]) -> None:
        self._written: dict[tuple[str, str], tree.Expression] = {}
        for block in (block for body in bodies for block in body.blocks):
            for name, attribute in block.body.attributes.items():
                if block.type == "locals":
                    self._written["local", name] = attribute.expression
                elif (block.type, name) == ("variable", "default") and block.labels:
                    self._written["var", block.labels[0]] = attribute.expression
        self._written |= {("var", name): value for name, value in values.items()}
        self._nodes = [
            node for body in bodies for expression in _expressions(body) for node in walk(expression)
        ]

    def picked(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case tree.Traversal():
                    for at, step in enumerate(node.steps):
                        if isinstance(step, tree.Index) and self._is_workspace(step.key):
                            yield from self._keys(tree.Traversal(node.source, node.steps[:at], node.range))
                case tree.Call(name="lookup", arguments=(table, key, *_)) if self._is_workspace(key):
                    yield from self._keys(table)

    def compared(self) -> Iterator[str]:
        for node in self._nodes:
            others: tuple[tree.Expression, ...] = ()
            match node:
                case tree.Operation(first=left, rest=(("==" | "!=", right),)):
                    others = (right,) if self._is_workspace(left) else (left,) * self._is_workspace(right)
                case tree.Call(name="contains", arguments=(names, item)) if self._is_workspace(item):
                    listed = self._resolved(names)
                    others = listed.items if isinstance(listed, tree.TupleExpression) else ()
            yield from (other.value for other in others if isinstance(other, tree.StringLiteral))

    def in_file_names(self, folder: Path) -> Iterator[str]:
        """The names for which there is a file such as `file("config/${terraform.workspace}.yaml")`."""
        for node in self._nodes:
            match node:
                case tree.Call(
                    name="file",
                    arguments=(tree.Template(parts=(*start, key, tree.StringLiteral(value=ending))),),
                ) if self._is_workspace(key):
                    before = "".join(part.value for part in start if isinstance(part, tree.StringLiteral))
                    yield from _names_between(folder, before.lstrip("/"), ending)

    def _is_workspace(self, node: tree.Expression, steps: int = _MOST_STEPS) -> bool:
        match self._resolved(node) if steps else None:
            case tree.Traversal(
                source=tree.Variable(name="terraform"), steps=(tree.GetAttribute(name=name),)
            ):
                return name == "workspace"
            case tree.Call(name=function, arguments=(first, *_)) if function in _RESPELLING:
                return self._is_workspace(first, steps - 1)
            case tree.Conditional(branches=((_, result),), otherwise=otherwise):
                return self._is_workspace(result, steps // 2) or self._is_workspace(otherwise, steps // 2)
        return False

    def _keys(self, node: tree.Expression) -> list[str]:
        return list(_items(self._resolved(node)))

    def _resolved(self, node: tree.Expression) -> tree.Expression:
        """What a reference stands for, as far as that is written out."""
        names: list[str] = []
        for _ in range(_MOST_STEPS):
            match node:
                case tree.Parenthesized(inner=inner) | tree.TemplateWrap(inner=inner):
                    node = inner
                case tree.Traversal(source=inner, steps=()) | tree.Call(name="tomap", arguments=(inner,)):
                    node = inner
                case tree.Traversal(source=tree.Variable(name=root), steps=steps):
                    own = [step.name for step in steps if isinstance(step, tree.GetAttribute)]
                    if len(own) < len(steps) or (root, own[0]) not in self._written:
                        break
                    node, names = self._written[root, own[0]], [*own[1:], *names]
                case tree.ObjectExpression() if names and names[0] in _items(node):
                    node = _items(node)[names.pop(0)]
                case _:
                    break
        return tree.NullLiteral(node.range) if names else node


def _items(node: tree.Expression) -> dict[str, tree.Expression]:
    items = node.items if isinstance(node, tree.ObjectExpression) else ()
    return {item.key.value: item.value for item in items if isinstance(item.key, tree.StringLiteral)}


def _expressions(body: tree.Body) -> Iterator[tree.Expression]:
    yield from (attribute.expression for attribute in body.attributes.values())
    for block in body.blocks:
        yield from _expressions(block.body)


def _names_between(folder: Path, before: str, after: str) -> Iterator[str]:
    """Each name with which `before`, the name and `after` are the path of a file."""
    inside, _, prefix = before.rpartition("/")
    with suppress(OSError, ValueError):
        for path in (folder / inside).iterdir():
            name = path.name.removeprefix(prefix).removesuffix(after.partition("/")[0])
            if (folder / f"{before}{name}{after}").is_file():
                yield name
