"""Walking an expression: its parts, and the names that it reads from outside."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, takewhile

from varstack.engine.diagnostics import Range
from varstack.engine.syntax import tree


@dataclass(frozen=True, slots=True)
class Reference:
    """A free name and the fixed steps that follow it: `var.a[0]` of `var.a[0][i].b`.

    `rest` are the steps after those: `[i].b`.
    """

    root: str
    steps: tuple[tree.Step, ...]
    range: Range
    rest: tuple[tree.Step, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The root and the attribute names right after it: `("var", "a")`."""
        leading = takewhile(lambda step: isinstance(step, tree.GetAttribute), self.steps)
        return (self.root, *(step.name for step in leading if isinstance(step, tree.GetAttribute)))


def children(expression: tree.Expression) -> tuple[tree.Expression, ...]:
    """The expressions directly inside this one, in the order written."""
    match expression:
        case tree.Template(parts=items) | tree.TupleExpression(items=items) | tree.Call(arguments=items):
            return items
        case (
            tree.TemplateWrap(inner=only)
            | tree.Parenthesized(inner=only)
            | tree.Unary(operand=only)
            | tree.TemplateJoin(loop=only)
        ):
            return (only,)
        case tree.Traversal():
            return (expression.source, *_index_keys(expression.steps))
        case tree.Operation():
            return (expression.first, *(operand for _, operand in expression.rest))
        case tree.Conditional():
            return (*chain.from_iterable(expression.branches), expression.otherwise)
        case tree.ObjectExpression():
            return tuple(part for item in expression.items for part in (item.key, item.value))
        case tree.ForExpression():
            parts = (expression.collection, expression.key, expression.value, expression.condition)
            return tuple(part for part in parts if part is not None)
        case _:
            return ()


def walk(expression: tree.Expression) -> Iterator[tree.Expression]:
    """The expression and every one inside it, each before its own parts."""
    pending = [expression]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(children(current)))


def references(expression: tree.Expression) -> Iterator[Reference]:
    """Each use of a name that no enclosing `for` binds, in the order written."""
    pending: list[tuple[tree.Expression, frozenset[str | None]]] = [(expression, frozenset())]
    while pending:
        current, bound = pending.pop()
        inside = children(current)
        match current:
            case tree.Variable(name=name) if name not in bound:
                yield Reference(name, (), current.range)
            case tree.Traversal(source=tree.Variable(name=name) as root) if name not in bound:
                steps = tuple(takewhile(tree.is_fixed, current.steps))
                where = span(root.range, (steps[-1] if steps else root).range)
                yield Reference(name, steps, where, current.steps[len(steps) :])
                inside = inside[1:]
            case tree.ForExpression():
                in_loop = bound | {current.key_name, current.value_name}
                pending.extend((part, in_loop) for part in reversed(inside[1:]))
                inside = inside[:1]
        pending.extend((part, bound) for part in reversed(inside))


def span(first: Range, last: Range) -> Range:
    """From the start of `first` to the end of `last`."""
    return Range(first.file, first.line, first.column, last.end_line, last.end_column)


def _index_keys(steps: tuple[tree.Step, ...]) -> Iterator[tree.Expression]:
    pending = list(reversed(steps))
    while pending:
        step = pending.pop()
        if isinstance(step, tree.Index):
            yield step.key
        elif isinstance(step, tree.Splat):
            pending.extend(reversed(step.steps))
