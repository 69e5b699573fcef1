"""A module's input variables, as its `variable` blocks declare them."""

from dataclasses import dataclass, field

from varstack.engine.diagnostics import DeclaredAs, Range, Source
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.defaults import Defaults
from varstack.engine.values.marks import NO_MARKS, Mark, Marks
from varstack.engine.values.types import Type
from varstack.engine.values.value import Value, unknown

_LONGEST_TYPE = 200
# By whether a variable is sensitive, and whether it is ephemeral.
MARKS: dict[tuple[bool, bool], Marks] = {
    (False, False): NO_MARKS,
    (True, False): frozenset({Mark.CONCEALED, Mark.SENSITIVE}),
    (False, True): frozenset({Mark.CONCEALED, Mark.EPHEMERAL}),
    (True, True): frozenset(Mark),
}


@dataclass(frozen=True, slots=True, eq=False)
class ValidationRule:
    """A `validation`, `precondition` or `assert` block. The texts are its source, for display.

    `literal_message` is for a validation in JSON, whose message stands as text if it fails as a template.
    `only_variable` is set if the rule reads that variable and no other name.
    """

    condition: Expression = field(repr=False)
    error_message: Expression = field(repr=False)
    condition_text: str
    error_message_text: str
    range: Range
    literal_message: Value | None = None
    only_variable: str | None = None

    @property
    def expressions(self) -> tuple[Expression, Expression]:
        return self.condition, self.error_message


@dataclass(frozen=True, slots=True, eq=False)
class Declaration:
    """One variable. `default` is None where there is none, and else has the declared type and `marks`.

    `type` is `any` where none is written, and `typed` tells the two apart. `type_defaults` are those of
    its optional attributes. `default_for_null` stands in for a null where `nullable` is false; only an
    override file can make it differ from `default`.
    """

    name: str
    type: Type
    range: Range
    default: Value | None = None
    description: str | None = None
    sensitive: bool = False
    nullable: bool = True
    ephemeral: bool = False
    const: bool = False
    deprecated: str | None = None
    null_is_deprecated: bool = False
    validations: tuple[ValidationRule, ...] = ()
    typed: bool = True
    type_defaults: Defaults | None = None
    default_for_null: Value | None = None
    default_source: Source | None = None

    @property
    def required(self) -> bool:
        return self.default is None

    @property
    def concealed(self) -> bool:
        return self.sensitive or self.ephemeral

    @property
    def marks(self) -> Marks:
        """What every value of this variable carries."""
        return MARKS[self.sensitive, self.ephemeral]

    def unknown(self) -> Value:
        """What stands for the variable where it has no usable value."""
        return unknown(self.type.without_optional()).with_marks(self.marks)


def declared_as(declaration: Declaration) -> DeclaredAs:
    spelling = str(declaration.type)
    if len(spelling) > _LONGEST_TYPE:
        spelling = f"{spelling[:_LONGEST_TYPE]} ..."
    return DeclaredAs(declaration.range, spelling if declaration.typed else None)
