"""Reading a type expression into a type and the defaults of its optional attributes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Range
from varstack.engine.syntax import tree
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.defaults import Defaults
from varstack.engine.values.types import (
    DYNAMIC,
    PRIMITIVES,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)
from varstack.engine.values.value import Value, normalize

_KEYWORDS = {keyword.kind: keyword for keyword in (*PRIMITIVES, DYNAMIC)}
_COLLECTIONS = {"list": ListType, "set": SetType, "map": MapType}
_EXAMPLES = {
    "list": "list(string)",
    "set": "set(string)",
    "map": "map(string)",
    "object": "object({ name = string })",
    "tuple": "tuple([string, number])",
    "optional": "object({ port = optional(number, 80) })",
} | {name: name for name in _KEYWORDS}
_ALL_TYPES = "Use string, number, bool, any, list(...), set(...), map(...), object({...}) or tuple([...])."


class TypeContext(Protocol):
    """Where a type is written: in a block of a module, or in a call of `convert`."""

    @property
    def budget(self) -> Budget: ...

    def refuse(self, code: DiagnosticCode, summary: str, detail: str, where: Range) -> None:
        """Record the error, or raise it."""

    def suggest(self, name: str, candidates: Iterable[str]) -> str: ...

    def constant(self, expression: tree.Expression) -> Value | None:
        """The value, or None once its errors are recorded."""


@dataclass(frozen=True, slots=True)
class Constraint:
    type: Type = DYNAMIC
    defaults: Defaults | None = None


@dataclass(frozen=True, slots=True)
class TypeReader:
    """Reads type expressions.

    A part that is wrong is refused and read as `any`. `conceal` is for a secret's type.
    """

    context: TypeContext
    conceal: bool = False

    def read_variable_type(self, expression: tree.Expression) -> Constraint:
        """Read a variable's type, which may also be a bare `list` or `map`."""
        if isinstance(expression, tree.Variable) and expression.name in ("list", "map"):
            return Constraint(_COLLECTIONS[expression.name](DYNAMIC))
        return self.read(expression)

    def read(self, expression: tree.Expression) -> Constraint:
        match expression:
            case tree.Variable(name=name) if name in _KEYWORDS:
                return Constraint(_KEYWORDS[name])
            case tree.Call(name=name, arguments=[element]) if name in _COLLECTIONS:
                inner = self.read(element)
                return _constraint(_COLLECTIONS[name](inner.type), {"": inner}, {})
            case tree.Call(name="tuple", arguments=[tree.TupleExpression(items=items)]):
                parts = {str(position): self.read(item) for position, item in enumerate(items)}
                return _constraint(TupleType(part.type for part in parts.values()), parts, {})
            case tree.Call(name="object", arguments=[tree.ObjectExpression() as attributes]):
                return self._read_object(attributes)
        self._refuse(*self._explain(expression), expression.range)
        return Constraint()

    def _explain(self, expression: tree.Expression) -> tuple[str, str]:
        match expression:
            case tree.Variable(name=name) | tree.Call(name=name) if name in _EXAMPLES:
                return f"{name} is not written this way in a type", f"Write it like {_EXAMPLES[name]}."
            case tree.Variable(name=name) | tree.Call(name=name):
                return f'"{name}" is not a type', self.context.suggest(name, _EXAMPLES) or _ALL_TYPES
            case tree.StringLiteral():
                return "a type is written without quotes", _ALL_TYPES
        return "this is not a type", _ALL_TYPES

    def _read_object(self, expression: tree.ObjectExpression) -> Constraint:
        parts: dict[str, Constraint] = {}
        values: dict[str, Value] = {}
        optional = set()
        for item in expression.items:
            if not (item.bare and isinstance(item.key, tree.StringLiteral)):
                self._refuse("an attribute in a type needs a plain name", "Leave out quotes.", item.key.range)
                continue
            name = normalize(item.key.value)
            if name in parts:
                self._refuse(f'the type has "{name}" twice', "Keep one of the two.", item.key.range)
            match item.value:
                case tree.Call(name="optional", arguments=[inner, *given]) if len(given) <= 1:
                    optional.add(name)
                    parts[name] = self.read(inner)
                    if given and (value := self._read_default(name, given[0], parts[name].type)):
                        values[name] = value
                case inner:
                    parts[name] = self.read(inner)
        return _constraint(
            ObjectType({name: part.type for name, part in parts.items()}, optional), parts, values
        )

    def _read_default(self, name: str, expression: tree.Expression, type_: Type) -> Value | None:
        if (value := self.context.constant(expression)) is None:
            return None
        try:
            return convert(
                value.conceal() if self.conceal else value, type_, self.context.budget
            ).deeply_unmarked()
        except ConversionError as error:
            summary = error.mismatches[0].describe_within(f'the default of the attribute "{name}"')
            self.context.refuse(
                DiagnosticCode.INVALID_DEFAULT,
                summary,
                "Change it or the attribute's type.",
                expression.range,
            )
            return None

    def _refuse(self, summary: str, detail: str, where: Range) -> None:
        self.context.refuse(DiagnosticCode.INVALID_TYPE, summary, detail, where)


def _constraint(type_: Type, parts: Mapping[str, Constraint], values: Mapping[str, Value]) -> Constraint:
    children = {key: part.defaults for key, part in parts.items() if part.defaults}
    return Constraint(type_, Defaults(type_, values, children) if values or children else None)
