"""A module's input variables, as its `variable` blocks declare them."""

from dataclasses import dataclass, field

from varstack.engine.diagnostics import Range
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.types import Type
from varstack.engine.values.value import Value


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """A `validation`, `precondition` or `assert` block. The texts are its source, for display."""

    condition: Expression = field(repr=False)
    error_message: Expression = field(repr=False)
    condition_text: str
    error_message_text: str
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class Declaration:
    """One variable. `default` is None where there is none, and else has the declared type."""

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
    validations: tuple[Rule, ...] = ()

    @property
    def required(self) -> bool:
        return self.default is None

    @property
    def concealed(self) -> bool:
        return self.sensitive or self.ephemeral
