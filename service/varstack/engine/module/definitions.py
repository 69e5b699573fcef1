"""What a module defines besides its variables, as far as a preview needs it."""

from dataclasses import dataclass

from varstack.engine.diagnostics import Range
from varstack.engine.module.declarations import Declaration, Rule
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.defaults import Defaults
from varstack.engine.values.types import Type


@dataclass(frozen=True, slots=True, eq=False)
class Local:
    name: str
    expression: Expression
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class Output:
    name: str
    expression: Expression
    type: Type
    type_defaults: Defaults | None
    sensitive: bool
    preconditions: tuple[Rule, ...]
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class Check:
    name: str
    assertions: tuple[Rule, ...]
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class Argument:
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
    """A resource of any mode, a module call or an action. Its own value is never known.

    Once a module is loaded, `arguments` has only those that an ephemeral value might reach.
    """

    address: str
    range: Range
    count: Expression | None = None
    for_each: Expression | None = None
    preconditions: tuple[Rule, ...] = ()
    arguments: tuple[Argument, ...] = ()


Definition = Declaration | Local | Output | Check | Resource


def expressions_of(definition: Definition) -> list[Expression]:
    """Every expression that resolution may evaluate for the definition."""
    own: list[Expression | None] = []
    match definition:
        case Declaration(validations=rules) | Check(assertions=rules):
            pass
        case Local():
            own, rules = [definition.expression], ()
        case Output():
            own, rules = [definition.expression], definition.preconditions
        case Resource():
            own = [definition.count, definition.for_each, *(each.expression for each in definition.arguments)]
            rules = definition.preconditions
    return [*filter(None, own), *(expression for rule in rules for expression in rule.expressions)]
