"""Function calls: finding the function, gathering its arguments and placing its errors."""

from collections.abc import Sequence

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.evaluation.evaluation import Evaluation
from varstack.engine.evaluation.faults import Fault
from varstack.engine.functions.registry import advice_on_dialect, functions_of, outside_need
from varstack.engine.functions.signature import Function, FunctionError, LazyFunction, call_function
from varstack.engine.limits import LimitError
from varstack.engine.syntax import tree
from varstack.engine.values.marks import NO_MARKS
from varstack.engine.values.types import DYNAMIC, SEQUENCE_TYPES, describe
from varstack.engine.values.value import UNKNOWN, Value

_CALL_STEPS = 5
_RETIRED = {"list": "Write tolist([...]) instead.", "map": "Write tomap({ ... }) instead."}


def call(run: Evaluation, node: tree.Call) -> Value:
    if not run.scope.functions:
        advice = "Only constant values are allowed."
        return run.fail(Fault("a function cannot be called here", node.name_range, advice=advice))
    name = node.name.removeprefix("core::")
    if run.scope.self_contained and (need := outside_need(name)):
        code = DiagnosticCode.FUNCTION_NOT_ALLOWED
        return run.fail(
            Fault(f"a function that needs {need} cannot be called here", node.name_range, code=code)
        )
    function = run.scope.own_functions.get(name) or functions_of(run.scope.dialect).get(name)
    if function is None:
        return _call_elsewhere(run, node)
    run.budget.charge_steps(_CALL_STEPS)
    if not node.expand:
        return _invoke(run, node, function, node.arguments, ())
    sequence = _expansion(run, node.arguments[-1])
    if not sequence.is_known:
        return UNKNOWN
    run.budget.charge_values(len(sequence.parts))
    expanded = [element.with_marks(sequence.marks) for element in sequence.elements]
    result = _invoke(run, node, function, node.arguments[:-1], expanded)
    # The number of arguments can show in the result, even if no argument does.
    return result.conceal() if sequence.marks else result


def _invoke(
    run: Evaluation,
    node: tree.Call,
    function: Function | LazyFunction,
    written: Sequence[tree.Expression],
    expanded: Sequence[Value],
) -> Value:
    if not _check_count(run, node, function, len(written) + len(expanded)):
        return UNKNOWN
    start, exposures = len(run.faults), run.exposures
    arguments = expanded
    try:
        if isinstance(function, LazyFunction):
            return _call_lazily(run, node, function, written, expanded)
        arguments = [*[run.value_of(argument) for argument in written], *expanded]
        if len(run.faults) > start:
            return UNKNOWN
        result = call_function(function, arguments, run)
    except LimitError:
        raise
    except (FunctionError, DiagnosticError) as error:
        return run.fail(_fault(node, function, error), *arguments)
    if function.reveals and run.may_reveal and not result.concealed:
        run.exposures = exposures
    elif not result.is_known and any(argument.concealed for argument in arguments):
        run.exposures += 1
    return result


def _call_elsewhere(run: Evaluation, node: tree.Call) -> Value:
    """Call a name that is not built in.

    A provider's function gives an unknown, and any other name is an error.
    """
    if node.name.startswith("provider::") and node.name.count("::") == 2:
        return UNKNOWN.with_marks(
            NO_MARKS.union(*[run.value_of(argument).deep_marks for argument in node.arguments])
        )
    name = node.name.removeprefix("core::")
    if name in _RETIRED:
        return run.fail(Fault(f"{name}() is no longer a function", node.name_range, advice=_RETIRED[name]))
    if "::" in name:
        advice = "Write a function as NAME, core::NAME or provider::PROVIDER::NAME."
        summary = f'the namespace of "{node.name}" does not exist'
        return run.fail(Fault(summary, node.name_range, advice=advice, code=DiagnosticCode.UNKNOWN_NAMESPACE))
    advice = advice_on_dialect(name)
    misspelling = None if advice else (name, functions_of(run.scope.dialect))
    summary = f'there is no function named "{node.name}"'
    return run.fail(
        Fault(
            summary,
            node.name_range,
            advice=advice,
            misspelling=misspelling,
            code=DiagnosticCode.UNKNOWN_FUNCTION,
        )
    )


def _expansion(run: Evaluation, node: tree.Expression) -> Value:
    """The sequence before `...`, or an unknown."""
    start = len(run.faults)
    value = run.value_of(node)
    if len(run.faults) > start:
        return UNKNOWN
    if value.is_null or not (value.type is DYNAMIC or isinstance(value.type, SEQUENCE_TYPES)):
        particulars = f"it is {'null' if value.is_null else describe(value.type)}"
        return run.fail(Fault('"..." needs a list, a set or a tuple', node.range, particulars), value)
    return value


def _check_count(run: Evaluation, node: tree.Call, function: Function | LazyFunction, count: int) -> bool:
    required = len(function.parameters)
    if count == required or (count > required and function.variadic is not None):
        return True
    names = [parameter.name for parameter in function.parameters]
    names += [f"{function.variadic.name}..."] if function.variadic else []
    summary = f"{node.name}() is given too {'few' if count < required else 'many'} arguments"
    run.fail(Fault(summary, node.range, advice=f"It is called as {node.name}({', '.join(names)})."))
    return False


def _call_lazily(
    run: Evaluation,
    node: tree.Call,
    function: LazyFunction,
    written: Sequence[tree.Expression],
    expanded: Sequence[Value],
) -> Value:
    """Call a function that evaluates its own arguments.

    Expanded arguments have values already, so each is bound to a name that no module can spell.
    """
    outer = run.bindings
    bound = {f"...{position}": value for position, value in enumerate(expanded)}
    run.bindings = outer | bound if bound else outer
    try:
        result = function.implementation(run, *written, *[tree.Variable(name, node.range) for name in bound])
        return run.budget.admit(result)
    finally:
        run.bindings = outer


def _fault(
    node: tree.Call, function: Function | LazyFunction, error: FunctionError | DiagnosticError
) -> Fault:
    if isinstance(error, DiagnosticError):
        first = error.diagnostics[0]
        place = f"{first.range}: " if first.range else ""
        return Fault(
            f"{node.name}() failed", node.range, f"{place}{first.summary}. {first.detail}".rstrip(". ")
        )
    if error.argument is None or not node.arguments:
        return Fault(f"{node.name}() failed", node.range, error.message)
    parameters = function.parameters
    parameter = parameters[error.argument] if error.argument < len(parameters) else function.variadic
    which = f'the argument "{parameter.name}"' if parameter else "an argument"
    where = node.arguments[min(error.argument, len(node.arguments) - 1)].range
    return Fault(f"{which} of {node.name}() is not valid", where, error.message)
