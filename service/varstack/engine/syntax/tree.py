"""The syntax tree that both the native and the JSON syntax are read into.

Chains are flat: `1+1+1`, `a.b.c` and `a ? b : c ? d : e` are one node each, however long. No expression
has more than `limits.nesting` levels of nodes above its leaves, nor a body that many levels of blocks,
so code may recurse over a tree. Nodes are equal only to themselves, and have no repr that shows input.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from varstack.engine.diagnostics import Range

BinaryOperator: TypeAlias = Literal["||", "&&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"]
UnaryOperator: TypeAlias = Literal["-", "!"]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class NullLiteral:
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class BoolLiteral:
    value: bool
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class NumberLiteral:
    """A decimal number as written, perhaps with an exponent. Only the JSON syntax gives it a minus sign."""

    text: str
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class StringLiteral:
    """Text with its escapes resolved, not yet normalised to NFC."""

    value: str
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Template:
    """A string: each part converted to a string, and all joined.

    Strip markers and a heredoc's indentation are already applied. `%{ if }` is a Conditional part.
    """

    parts: tuple[Expression, ...]
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class TemplateWrap:
    """`"${inner}"` with nothing around it: the inner value, not converted to a string."""

    inner: Expression
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class TemplateJoin:
    """`%{ for }`: the strings that `loop` gives, joined."""

    loop: ForExpression
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Parenthesized:
    inner: Expression
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Variable:
    """A name standing alone, or at the root of a Traversal: `var`, `local`, `string`, a loop's name."""

    name: str
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class GetAttribute:
    name: str
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Index:
    """`[key]`, or the legacy `.0`."""

    key: Expression
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Splat:
    """`[*]` or `.*`, with the steps that it applies to each element. Later steps apply to its result."""

    steps: tuple[Step, ...]
    range: Range


Step: TypeAlias = GetAttribute | Index | Splat


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Traversal:
    """One or more steps, applied in order to `source`, which is not itself a Traversal."""

    source: Expression
    steps: tuple[Step, ...]
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Call:
    """`name` holds any namespace (`core::max`). `expand` says that `...` follows the last argument."""

    name: str
    arguments: tuple[Expression, ...]
    expand: bool
    name_range: Range
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Unary:
    operator: UnaryOperator
    operand: Expression
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Operation:
    """Operators of one precedence, folded from the left: `first`, then each (operator, operand)."""

    first: Expression
    rest: tuple[tuple[BinaryOperator, Expression], ...]
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Conditional:
    """`c1 ? r1 : c2 ? r2 : otherwise`, as (condition, result) pairs, to be folded from the right."""

    branches: tuple[tuple[Expression, Expression], ...]
    otherwise: Expression
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class TupleExpression:
    items: tuple[Expression, ...]
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class ObjectItem:
    """A key written as a plain name (`null` and `true` too) is a StringLiteral, with `bare` set."""

    key: Expression
    value: Expression
    bare: bool = False

    @property
    def is_ambiguous(self) -> bool:
        """Whether the key is like `a.b` or `a[0]` without parentheses: an error once it is evaluated."""
        key = self.key
        return (
            isinstance(key, Traversal) and isinstance(key.source, Variable) and all(map(is_fixed, key.steps))
        )


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class ObjectExpression:
    """Of two equal keys the later wins, unless `unique_keys` (the JSON syntax) makes that an error."""

    items: tuple[ObjectItem, ...]
    range: Range
    unique_keys: bool = False


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class ForExpression:
    """Builds an object if there is a `key`, else a tuple. `group` says that `...` follows the value."""

    key_name: str | None
    value_name: str
    collection: Expression
    key: Expression | None
    value: Expression
    condition: Expression | None
    group: bool
    range: Range


Constant: TypeAlias = NullLiteral | BoolLiteral | NumberLiteral | StringLiteral

Expression: TypeAlias = (
    Constant
    | Template
    | TemplateWrap
    | TemplateJoin
    | Parenthesized
    | Variable
    | Traversal
    | Call
    | Unary
    | Operation
    | Conditional
    | TupleExpression
    | ObjectExpression
    | ForExpression
)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Attribute:
    name: str
    expression: Expression
    name_range: Range
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Block:
    """`header_range` covers the type and the labels; `range` the body too."""

    type: str
    labels: tuple[str, ...]
    body: Body
    label_ranges: tuple[Range, ...]
    header_range: Range
    range: Range


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Body:
    """Attributes by name and blocks, each in the order written."""

    attributes: Mapping[str, Attribute]
    blocks: tuple[Block, ...]
    range: Range


def is_fixed(step: Step) -> bool:
    """Whether the step names its target outright, as `.a`, `[0]` and `["a"]` do."""
    return isinstance(step, GetAttribute) or (isinstance(step, Index) and isinstance(step.key, Constant))
