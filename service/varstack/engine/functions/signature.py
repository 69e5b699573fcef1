"""How a function declares its parameters, and the one checker that applies them to a call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from varstack.engine.budget import VALUE_BYTES, Budget
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.functions.patterns import PatternCache
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.marks import CONCEALMENT, NO_MARKS, Marks
from varstack.engine.values.numbers import NumberError
from varstack.engine.values.ranges import has_known_length
from varstack.engine.values.types import DYNAMIC, STRING, ListType, SetType, Type, conforms
from varstack.engine.values.value import Value, not_null, unknown


class FunctionError(Exception):
    """A call has no result. `argument` counts from 0.

    The message is a clause in lower case. It may quote the arguments freely, for the evaluator withholds
    it if any of them is concealed. ConversionError and NumberError may be left to propagate as well.
    """

    def __init__(self, message: str, argument: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.argument = argument


@dataclass(frozen=True, slots=True)
class Attempt:
    """An expression's value, or None and its errors.

    `concealed` says that a concealed value took part, so that even success or failure tells of it.
    """

    value: Value | None
    errors: tuple[Diagnostic, ...]
    concealed: bool


class CallContext(Protocol):
    """What the evaluator lends to a function. `files` is the module's bundle, by POSIX path."""

    @property
    def budget(self) -> Budget: ...

    @property
    def files(self) -> Mapping[str, bytes]: ...

    @property
    def may_reveal(self) -> bool: ...

    @property
    def plan_time(self) -> datetime: ...

    @property
    def patterns(self) -> PatternCache: ...

    @property
    def may_read_files(self) -> bool:
        """Whether files may be read. They may not inside a template that was rendered without that right."""

    @property
    def template_depth(self) -> int:
        """How many calls of `render` enclose this call."""

    def attempt(self, expression: Expression) -> Attempt:
        """Evaluate an argument where the call stands. A LimitError is not caught."""

    def render(self, template: Expression, variables: Mapping[str, Value], *, may_read_files: bool) -> Value:
        """Evaluate a template that sees `variables` alone. Raises DiagnosticError, which may propagate."""


@dataclass(frozen=True, slots=True)
class Parameter:
    """A function's parameter.

    An argument is converted to `type` first. Then, unless the matching flag allows it:

    - null is an error;
    - an unknown (though not a known container of unknowns) makes the result unknown;
    - a value of type `any` (an untyped unknown or null) makes the result unknown, and of type `any`;
    - marks at every depth are taken off the argument and put on the result.

    With `allow_marked`, Terraform's marks are the function's own business, but the result is still
    concealed if the argument is. `shallow` promises that the function only counts, picks or rearranges
    the argument's parts, marks and all: then a concealed part does not conceal the whole result, and
    the call is not charged for a walk over the argument.
    """

    name: str
    type: Type = DYNAMIC
    allow_null: bool = False
    allow_unknown: bool = False
    allow_dynamic: bool = False
    allow_marked: bool = False
    shallow: bool = False


@dataclass(frozen=True, slots=True)
class Invocation:
    context: CallContext
    return_type: Type

    @property
    def budget(self) -> Budget:
        return self.context.budget


@dataclass(frozen=True, slots=True)
class Function:
    """A function of the language. `implementation(call, *arguments)` gives the result.

    `returns` is the result's type, or `returns(budget, *arguments)` works it out, from arguments that
    may be unknown. `never_null` says that an unknown result will not turn out null. `reveals` leaves
    even CONCEALED to the implementation. `picks` says that the result exists already, and so is free.

    The checker charges one walk over the arguments, and the top level of the result. An implementation
    charges beforehand for whatever can outgrow that, and for the new values that it makes.
    """

    parameters: tuple[Parameter, ...]
    returns: Type | Callable[..., Type]
    implementation: Callable[..., Value]
    variadic: Parameter | None = None
    never_null: bool = True
    reveals: bool = False
    picks: bool = False

    def parameter(self, position: int) -> Parameter:
        if position < len(self.parameters) or self.variadic is None:
            return self.parameters[position]
        return self.variadic


@dataclass(frozen=True, slots=True)
class LazyFunction:
    """A function that evaluates its own arguments: `implementation(context, *expressions)`.

    Only the names of its parameters and their number count. Marks and concealment are its own business.
    It may hand over to an ordinary function with `call_function`.
    """

    parameters: tuple[Parameter, ...]
    implementation: Callable[..., Value]
    variadic: Parameter | None = None


FunctionTable = Mapping[str, Function | LazyFunction]


def call_function(function: Function, arguments: Sequence[Value], context: CallContext) -> Value:
    """Check and convert the right number of arguments, and call. Raises FunctionError."""
    budget = context.budget
    prepared = []
    marks = NO_MARKS
    untyped = undecided = False
    for position, argument in enumerate(arguments):
        parameter = function.parameter(position)
        argument = _accept(argument, parameter, position, budget)
        if argument.data is None and not (parameter.allow_null or untyped):
            raise FunctionError("it must not be null", position)
        untyped |= argument.type is DYNAMIC and not parameter.allow_dynamic
        undecided |= not (argument.is_known or parameter.allow_unknown)
        if argument.deep_marks:
            marks |= NO_MARKS if function.reveals else _marks_for_result(argument, parameter)
            argument = argument if parameter.allow_marked else argument.deeply_unmarked()
        prepared.append(argument)
    result = unknown() if untyped else _run(function, prepared, undecided, context)
    if function.never_null and not untyped:
        result = not_null(result)
    return result.with_marks(marks)


def _accept(argument: Value, parameter: Parameter, position: int, budget: Budget) -> Value:
    if parameter.type is not DYNAMIC and parameter.type is not argument.type:
        if _is_unconvertible_set(argument, parameter.type):
            raise FunctionError(
                "a set with unknown elements must have the right element type already", position
            )
        try:
            argument = convert(argument, parameter.type, budget)
        except ConversionError as error:
            raise FunctionError(error.mismatches[0].describe_within("it"), position) from None
    if not parameter.shallow or (argument.deep_marks and not parameter.allow_marked):
        budget.charge_walk(argument)
    return argument


def _is_unconvertible_set(argument: Value, target: Type) -> bool:
    """Whether Terraform refuses the set as this list.

    Terraform makes a set of unknown length a list without converting its elements, and then refuses it.
    """
    if not (isinstance(argument.type, SetType) and isinstance(target, ListType) and argument.is_known):
        return False
    return not has_known_length(argument) and not conforms(argument.type.element, target.element)


def _marks_for_result(argument: Value, parameter: Parameter) -> Marks:
    if not parameter.allow_marked:
        return argument.deep_marks
    return CONCEALMENT if argument.marks or not parameter.shallow else NO_MARKS


def _run(function: Function, arguments: list[Value], undecided: bool, context: CallContext) -> Value:
    budget, returns = context.budget, function.returns
    try:
        return_type = returns if isinstance(returns, Type) else returns(budget, *arguments)
        if undecided:
            return unknown(return_type)
        result = function.implementation(Invocation(context, return_type), *arguments)
    except ConversionError as error:
        raise FunctionError(error.mismatches[0].describe_within("a value")) from None
    except NumberError as error:
        raise FunctionError(str(error)) from None
    if result.type is STRING and not function.picks:
        budget.charge_bytes(result.size - VALUE_BYTES)
    elif result.type.depth and not function.picks:
        budget.charge_references(len(result.parts))
    return budget.admit(result)
