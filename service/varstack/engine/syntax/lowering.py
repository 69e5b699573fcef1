"""python-hcl2's parse tree to our syntax tree, refusing what its grammar lets through and Terraform doesn't.

`depth` is the number of levels above the node at hand. Chains are followed in loops, so recursion goes
no deeper than `limits.nesting` allows.
"""

from collections.abc import Callable
from typing import Any

from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range
from varstack.engine.limits import Limits
from varstack.engine.syntax import tree
from varstack.engine.syntax.scan_errors import MOST_PROBLEMS, too_deep
from varstack.engine.syntax.source import SourceText, duplicate_attribute, syntax_error
from varstack.engine.syntax.tables import ParseNode
from varstack.engine.syntax.templates import lower_template
from varstack.engine.syntax.tokens import Token
from varstack.engine.syntax.walking import span

_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("||", "&&", "== !=", "< <= > >=", "+ -", "* / %"))
    for operator in operators.split()
}
_LOOP_PUNCTUATION = frozenset({"LSQB", "RSQB", "LBRACE", "RBRACE", "FOR_OBJECT_ARROW", "ELLIPSIS"})
_TRAVERSALS = ("get_attr_expr_term", "index_expr_term", "attr_splat_expr_term", "full_splat_expr_term")


class Lowering:
    def __init__(self, source: SourceText, limits: Limits) -> None:
        self._source = source
        self._range = source.range
        self._limits = limits
        self._duplicates: list[Diagnostic] = []

    def file(self, node: ParseNode) -> tree.Body:
        body = self._body(node.children[::2], self._range(0, len(self._source.text)), 0)
        if self._duplicates:
            raise DiagnosticError(*self._duplicates[:MOST_PROBLEMS])
        return body

    def expression(self, node: ParseNode | Token, depth: int) -> tree.Expression:
        return _RULES[node.type](self, node, depth)

    def _deeper(self, depth: int, node: ParseNode | Token) -> int:
        if depth >= self._limits.nesting:
            first = _first_token(node)
            raise too_deep(self._limits, self._range(first.start, first.end))
        return depth + 1

    def _extent(self, node: ParseNode) -> Range:
        """The range of a rule that starts and ends with a token."""
        return self._range(node.children[0].start, node.children[-1].end)

    def _body(self, items: list[ParseNode], where: Range, depth: int) -> tree.Body:
        attributes: dict[str, tree.Attribute] = {}
        blocks = []
        for item in items:
            if item.type == "block":
                blocks.append(self._block(item, self._deeper(depth, item)))
                continue
            name = _first_token(item)
            name_range = self._range(name.start, name.end)
            value = self.expression(item.children[2], 0)
            attribute = tree.Attribute(name.text, value, name_range, span(name_range, value.range))
            if (first := attributes.setdefault(name.text, attribute)) is not attribute:
                self._duplicates.append(duplicate_attribute(name.text, first.name_range, name_range))
        return tree.Body(attributes, tuple(blocks), where)

    def _block(self, node: ParseNode, depth: int) -> tree.Block:
        brace = next(index for index, child in enumerate(node.children) if child.type == "LBRACE")
        kind, *labels = [self._label(child) for child in node.children[:brace]]
        opener, *inside, closer = node.children[brace:]
        # After a line break comes a `body`; without one, a single argument or nothing.
        items = inside[1].children[::2] if len(inside) == 2 else inside
        body = self._body(items, self._range(opener.start, closer.end), depth)
        return tree.Block(
            type=kind.value,
            labels=tuple(label.value for label in labels),
            body=body,
            label_ranges=tuple(label.range for label in labels),
            header_range=span(kind.range, (labels[-1] if labels else kind).range),
            range=span(kind.range, body.range),
        )

    def _label(self, node: ParseNode | Token) -> tree.StringLiteral:
        if isinstance(node, Token):
            return self._text(node, 0)
        first, *pieces, _ = node.children
        if first.text != '"' or not all(isinstance(piece, Token) for piece in pieces):
            raise syntax_error(
                "a block's label must be a name or a plain string",
                'It cannot be a heredoc, or hold "${" or "%{". If this is an argument, a "=" is missing.',
                self._extent(node),
            )
        return tree.StringLiteral("".join(piece.text for piece in pieces), self._extent(node))

    def _number(self, token: Token, depth: int) -> tree.Expression:
        return tree.NumberLiteral(token.text, self._range(token.start, token.end))

    def _text(self, token: Token, depth: int) -> tree.StringLiteral:
        return tree.StringLiteral(token.text, self._range(token.start, token.end))

    def _name(self, token: Token, depth: int) -> tree.Expression:
        where = self._range(token.start, token.end)
        if token.text == "null":
            return tree.NullLiteral(where)
        if token.text in ("true", "false"):
            return tree.BoolLiteral(token.text == "true", where)
        return tree.Variable(token.text, where)

    def _string(self, node: ParseNode, depth: int) -> tree.Expression:
        def lower(inner: ParseNode, above: int) -> tree.Expression:
            return self.expression(inner, self._deeper(above, inner))

        return lower_template(node, self._source, lower, depth)

    def _parenthesized(self, node: ParseNode, depth: int) -> tree.Expression:
        inner = self.expression(node.children[1], self._deeper(depth, node))
        return tree.Parenthesized(inner, self._extent(node))

    def _tuple(self, node: ParseNode, depth: int) -> tree.Expression:
        depth = self._deeper(depth, node)
        items = [self.expression(item, depth) for item in node.children[1:-1:2]]
        return tree.TupleExpression(tuple(items), self._extent(node))

    def _object(self, node: ParseNode, depth: int) -> tree.Expression:
        depth = self._deeper(depth, node)
        items = [self._item(item, depth) for item in node.children[1:-1:2]]
        return tree.ObjectExpression(tuple(items), self._extent(node))

    def _item(self, node: ParseNode, depth: int) -> tree.ObjectItem:
        key, _, value = node.children
        if key.type == "NAME":
            return tree.ObjectItem(self._text(key, depth), self.expression(value, depth), bare=True)
        return tree.ObjectItem(self.expression(key, depth), self.expression(value, depth))

    def _call(self, node: ParseNode, depth: int) -> tree.Expression:
        depth = self._deeper(depth, node)
        names = [child for child in node.children if child.type == "NAME"]
        inside = node.children[-2].children if node.children[-2].type == "arguments" else []
        return tree.Call(
            name="::".join(name.text for name in names),
            arguments=tuple([self.expression(argument, depth) for argument in inside[::2]]),
            expand=bool(inside) and inside[-1].type == "ELLIPSIS",
            name_range=self._range(names[0].start, names[-1].end),
            range=self._range(names[0].start, node.children[-1].end),
        )

    def _unary(self, node: ParseNode, depth: int) -> tree.Expression:
        sign = node.children[0]
        operand = self.expression(node.children[1], self._deeper(depth, node))
        return tree.Unary(sign.text, operand, span(self._range(sign.start, sign.end), operand.range))

    def _operation(self, node: ParseNode, depth: int) -> tree.Expression:
        depth = self._deeper(depth, node)
        level = _PRECEDENCE[_first_token(node.children[1]).text]
        terms = []
        while node.type == "binary_op" and _PRECEDENCE[_first_token(node.children[1]).text] == level:
            node, term = node.children
            terms.append(term.children)
        first = self.expression(node, depth)
        rest = [(sign.text, self.expression(term, depth)) for sign, term in reversed(terms)]
        return tree.Operation(first, tuple(rest), span(first.range, rest[-1][1].range))

    def _conditional(self, node: ParseNode, depth: int) -> tree.Expression:
        depth = self._deeper(depth, node)
        branches = []
        while node.type == "conditional":
            condition, _, result, _, node = node.children
            branches.append((self.expression(condition, depth), self.expression(result, depth)))
        otherwise = self.expression(node, depth)
        return tree.Conditional(tuple(branches), otherwise, span(branches[0][0].range, otherwise.range))

    def _loop(self, node: ParseNode, depth: int) -> tree.Expression:
        depth = self._deeper(depth, node)
        intro, *results = [child for child in node.children if child.type not in _LOOP_PUNCTUATION]
        condition = results.pop().children[1] if results[-1].type == "for_cond" else None
        names = [name.text for name in intro.children[1:-3:2]]
        return tree.ForExpression(
            key_name=names[0] if len(names) == 2 else None,
            value_name=names[-1],
            collection=self.expression(intro.children[-2], depth),
            key=self.expression(results[0], depth) if len(results) == 2 else None,
            value=self.expression(results[-1], depth),
            condition=None if condition is None else self.expression(condition, depth),
            group=any(child.type == "ELLIPSIS" for child in node.children),
            range=self._extent(node),
        )

    def _traversal(self, node: ParseNode, depth: int) -> tree.Expression:
        depth = self._deeper(depth, node)
        pending = []
        while node.type in _TRAVERSALS:
            node, step = node.children
            pending.append(step)
        source = self.expression(node, depth)
        steps = self._steps(pending, depth)
        return tree.Traversal(source, steps, span(source.range, steps[-1].range))

    def _steps(self, pending: list[ParseNode], depth: int) -> tuple[tree.Step, ...]:
        """The steps in `pending`, which has the first last and is emptied.

        `[*]` takes all the steps after it.
        """
        steps: list[tree.Step] = []
        while pending:
            node = pending.pop()
            if node.type == "full_splat":
                steps.append(self._splat(node, self._steps(pending, self._deeper(depth, node))))
            elif node.type == "attr_splat":
                steps.append(self._splat(node, self._dotted_steps(pending, self._deeper(depth, node))))
            else:
                steps.append(self._step(node, depth))
        return tuple(steps)

    def _dotted_steps(self, pending: list[ParseNode], depth: int) -> tuple[tree.Step, ...]:
        """The steps that `.*` takes: those written with a dot."""
        steps = []
        while pending and pending[-1].children[0].type == "DOT":
            node = pending.pop()
            if node.type == "attr_splat":
                raise syntax_error(
                    'a ".*" splat cannot stand inside another', 'Write both as "[*]".', self._extent(node)
                )
            steps.append(self._step(node, depth))
        return tuple(steps)

    def _splat(self, node: ParseNode, steps: tuple[tree.Step, ...]) -> tree.Splat:
        marker = self._extent(node)
        return tree.Splat(steps, span(marker, steps[-1].range) if steps else marker)

    def _step(self, node: ParseNode, depth: int) -> tree.Step:
        key = node.children[1]
        if node.type == "get_attr":
            return tree.GetAttribute(key.text, self._extent(node))
        return tree.Index(self.expression(key, depth), self._extent(node))


def _first_token(node: ParseNode | Token) -> Token:
    while not isinstance(node, Token):
        node = node.children[0]
    return node


_RULES: dict[str, Callable[[Lowering, Any, int], tree.Expression]] = {
    "INT_LITERAL": Lowering._number,
    "PLAIN_STRING": Lowering._text,
    "NAME": Lowering._name,
    "string": Lowering._string,
    "expr_term": Lowering._parenthesized,
    "tuple": Lowering._tuple,
    "object": Lowering._object,
    "function_call": Lowering._call,
    "unary_op": Lowering._unary,
    "binary_op": Lowering._operation,
    "conditional": Lowering._conditional,
    "for_tuple_expr": Lowering._loop,
    "for_object_expr": Lowering._loop,
    **dict.fromkeys(_TRAVERSALS, Lowering._traversal),
}
