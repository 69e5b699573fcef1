"""Working out which file paths an expression may give, without any values.

A guess may be too narrow, as when a variable holds `../`. Then the file is unknown, and never wrong.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, product

from varstack.engine.budget import Budget
from varstack.engine.bundle.manifest import PathSpan, span_of_glob
from varstack.engine.bundle.paths import LONGEST_PATH
from varstack.engine.syntax import tree
from varstack.engine.syntax.walking import children

ANYTHING = PathSpan("", "", deep=True)
_MOST_CHOICES = 32
_DEEPEST = 50
_VERB = re.compile(r"%[-+# 0-9.]*[a-zA-Z]")

Bound = Mapping[str, list[PathSpan]]


def reads_file(function: str) -> bool:
    return function.startswith("file") or function == "templatefile"


class NamedPaths:
    """Finds the paths that the module in `folder` may read.

    `defined` gives a local, or a variable's default.
    """

    def __init__(
        self, folder: str, defined: Callable[[str, str], tree.Expression | None], budget: Budget
    ) -> None:
        self._defined, self._budget = defined, budget
        self._known = {("path", "module"): [PathSpan(folder)], ("path", "root"): [PathSpan(".")]}
        # The current folder is unknown to the engine, so nothing under it is ever asked for.
        self._known["path", "cwd"] = [PathSpan("/")]

    def reads(self, expression: tree.Expression, bound: Bound) -> Iterator[tuple[str, PathSpan]]:
        """Each function in it that reads files, with the paths that it may be given."""
        self._budget.charge_steps(1)
        if isinstance(expression, tree.Call) and expression.arguments:
            name = expression.name.removeprefix("core::")
            if reads_file(name):
                spans = self.of(expression.arguments[0], bound)
                if name == "fileset":
                    spans = _joined([spans, [PathSpan("/")], self._members(expression, bound)])
                yield from ((name, span) for span in spans)
        inside = children(expression)
        if isinstance(expression, tree.ForExpression):
            yield from self.reads(expression.collection, bound)
            members = self._members(expression.collection, bound)
            names = filter(None, (expression.key_name, expression.value_name))
            inside, bound = inside[1:], {**bound, **dict.fromkeys(names, members)}
        for part in inside:
            yield from self.reads(part, bound)

    def of(self, expression: tree.Expression, bound: Bound, depth: int = 0) -> list[PathSpan]:
        """The texts that the expression may give."""
        self._budget.charge_steps(_MOST_CHOICES)

        def each(parts: Iterable[tree.Expression]) -> list[list[PathSpan]]:
            return [self.of(part, bound, depth + 1) for part in parts]

        match expression if depth < _DEEPEST else None:
            case tree.StringLiteral(value=text):
                return [PathSpan(text)]
            case tree.NullLiteral():
                return []
            case tree.Template() | tree.TemplateWrap() | tree.Parenthesized():
                return _joined(each(children(expression)))
            case tree.Conditional(branches=branches, otherwise=otherwise):
                return _any_of(each([*(result for _, result in branches), otherwise]))
            case tree.Variable(name=name) if name in bound:
                return bound[name]
            case tree.Traversal(source=tree.Variable(name=root), steps=(tree.GetAttribute(name=name),)):
                return self._named(root, name, depth)
            case tree.Call(expand=False) as call:
                return _result_of(call, each)
        return [ANYTHING]

    def _named(self, root: str, name: str, depth: int) -> list[PathSpan]:
        if (root, name) not in self._known:
            # Also what a local finds if it refers to itself.
            self._known[root, name] = [ANYTHING]
            if definition := self._defined(root, name):
                spans = self.of(definition, {}, depth + 1)
                self._known[root, name] = _any_of([spans, [ANYTHING]]) if root == "var" else spans
        return self._known[root, name]

    def _members(self, collection: tree.Expression, bound: Bound) -> list[PathSpan]:
        match collection:
            case tree.Traversal(source=tree.Variable(name="local"), steps=(tree.GetAttribute(name=name),)):
                collection, bound = self._defined("local", name) or collection, {}
        match collection:
            case tree.Call(name="fileset" | "core::fileset", arguments=(_, pattern)):
                return [_selected_by(glob) for glob in self.of(pattern, bound)]
            case tree.TupleExpression(items=items):
                return _any_of([self.of(item, bound) for item in items])
        return [ANYTHING]


def _result_of(
    call: tree.Call, spans_of: Callable[[Iterable[tree.Expression]], list[list[PathSpan]]]
) -> list[PathSpan]:
    match call.name, call.arguments:
        case "pathexpand" | "tostring" | "try" | "coalesce", arguments:
            return _any_of(spans_of(arguments))
        case "abspath", _:
            return [PathSpan("/")]
        case "format", (tree.StringLiteral(value=text), *rest):
            if len(pieces := _VERB.split(text)) == len(rest) + 1 and "%" not in "".join(pieces):
                return _between(pieces, spans_of(rest))
        case "join", (tree.StringLiteral(value=text), tree.TupleExpression(items=items)) if items:
            return _between(["", *[text] * (len(items) - 1), ""], spans_of(items))
    return [ANYTHING]


def _selected_by(glob: PathSpan) -> PathSpan:
    return span_of_glob(glob.prefix if glob.suffix is None else f"{glob.prefix}**{glob.suffix}")


def _any_of(choices: list[list[PathSpan]]) -> list[PathSpan]:
    spans = list(dict.fromkeys(span for choice in choices for span in choice))
    return spans if len(spans) <= _MOST_CHOICES else [*spans[: _MOST_CHOICES - 1], ANYTHING]


def _between(texts: list[str], parts: list[list[PathSpan]]) -> list[PathSpan]:
    pairs = zip(texts, [*parts, [PathSpan("")]], strict=True)
    return _joined([piece for text, part in pairs for piece in ([PathSpan(text)], part)])


def _joined(parts: list[list[PathSpan]]) -> list[PathSpan]:
    spans = [PathSpan("")]
    for part in parts:
        spans = _any_of([[_join(*pair) for pair in islice(product(spans, part), _MOST_CHOICES + 1)]])
    return spans


def _join(first: PathSpan, second: PathSpan) -> PathSpan:
    if max(len(first.prefix), len(first.suffix or "")) > LONGEST_PATH:
        return ANYTHING
    if first.suffix is None:
        return PathSpan(first.prefix + second.prefix, second.suffix, second.deep)
    suffix = first.suffix + second.prefix if second.suffix is None else second.suffix
    deep = first.deep or second.deep or "/" in second.prefix
    return PathSpan(first.prefix, suffix.rpartition("/")[2], deep)
