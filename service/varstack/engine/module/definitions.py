"""What a module defines besides its variables, as far as a preview needs it."""

from dataclasses import dataclass

from varstack.engine.diagnostics import Range
from varstack.engine.module.declarations import Declaration, ValidationRule
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.defaults import Defaults
from varstack.engine.values.types import DYNAMIC, Type


@dataclass(frozen=True, slots=True, eq=False)
class Local:
    name: str
    expression: Expression
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class Output:
    """An `output` block. `type` is `any` where none is written, and `typed` tells the two apart."""

    name: str
    expression: Expression
    range: Range
    type: Type = DYNAMIC
    type_defaults: Defaults | None = None
    typed: bool = False
    sensitive: bool = False
    ephemeral: bool = False
    deprecated: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Preconditions:
    """The preconditions of the output `name`.

    They are kept apart, since checking them doesn't need its value.
    """

    name: str
    rules: tuple[ValidationRule, ...]
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class CheckBlock:
    name: str
    assertions: tuple[ValidationRule, ...]
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class SavedArgument:
    """An argument that Terraform saves in its plan. `name` is a dotted path through nested blocks.

    `iterators` are the names that the `dynamic` blocks around it bind. With `repeats`, it is the
    `for_each` of such a block, whose elements are saved only if the block reads them.
    """

    name: str
    expression: Expression
    iterators: frozenset[str]
    repeats: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Resource:
    """A resource of any mode, or an action. Its own value is never known.

    Once a module is loaded, `arguments` has only those that an ephemeral value might reach.
    """

    address: str
    range: Range
    count: Expression | None = None
    for_each: Expression | None = None
    preconditions: tuple[ValidationRule, ...] = ()
    arguments: tuple[SavedArgument, ...] = ()
    enabled: Expression | None = None


@dataclass(frozen=True, slots=True, eq=False)
class ModuleCall:
    """A `module` block, less its arguments. `source` and `version` are None unless they are plain text.

    `enabled` is OpenTofu's, from a `lifecycle` block.
    """

    name: str
    range: Range
    source: str | None
    version: str | None = None
    count: Expression | None = None
    for_each: Expression | None = None
    enabled: Expression | None = None
    ignore_nested_deprecations: bool = False

    @property
    def repeats(self) -> bool:
        return self.count is not None or self.for_each is not None


@dataclass(frozen=True, slots=True, eq=False)
class CallSource:
    """The `source` of the call `name`, where it is computed from const variables."""

    name: str
    expression: Expression
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class CallArgument:
    """What a call gives the child's variable `name`."""

    name: str
    expression: Expression
    range: Range


Definition = (
    Declaration
    | Local
    | Output
    | Preconditions
    | CheckBlock
    | Resource
    | ModuleCall
    | CallSource
    | CallArgument
)


def rules_of(definition: object) -> tuple[ValidationRule, ...]:
    match definition:
        case (
            Declaration(validations=rules)
            | Preconditions(rules=rules)
            | CheckBlock(assertions=rules)
            | Resource(preconditions=rules)
        ):
            return rules
    return ()


def expressions_of(definition: Definition) -> list[Expression]:
    """Every expression that resolution may evaluate for the definition."""
    own: list[Expression | None] = []
    match definition:
        case Local() | Output() | CallSource() | CallArgument():
            own = [definition.expression]
        case ModuleCall():
            own = [definition.count, definition.for_each, definition.enabled]
        case Resource():
            own = [definition.count, definition.for_each, definition.enabled]
            own += [argument.expression for argument in definition.arguments]
    return [
        *filter(None, own),
        *(expression for rule in rules_of(definition) for expression in rule.expressions),
    ]
