"""Values that cross a module's boundary: arguments on their way in, and outputs on their way out."""

from collections.abc import Mapping, Sequence

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.module.declarations import MARKS, declared_as
from varstack.engine.module.definitions import Output
from varstack.engine.module.graph import CallResult, ChildVariable
from varstack.engine.resolution.flow_errors import ephemeral_flow_error, flow_error
from varstack.engine.resolution.repetition import Key
from varstack.engine.values.conversion import ConversionError, convert, convert_and_report
from varstack.engine.values.defaults import apply_defaults
from varstack.engine.values.marks import Mark
from varstack.engine.values.planned import as_planned
from varstack.engine.values.types import ListType, MapType
from varstack.engine.values.value import NULL, UNKNOWN, Value, list_of, map_of, object_of, tuple_of, unknown


def evaluate_argument(variable: ChildVariable, scope: Scope, diagnostics: list[Diagnostic]) -> Value:
    """The child's variable, from the parent's scope. Warnings go to `diagnostics`. Raises DiagnosticError."""
    declaration, where = variable.declaration, variable.range
    if variable.argument is None:
        return declaration.default or declaration.unknown()
    given = evaluate(variable.argument, scope).with_marks(declaration.marks)
    is_plain = given.data is not None and not given.deep_marks and not given.type.depth
    if is_plain and given.type is declaration.type and declaration.deprecated is None:
        return given
    subject = f"var.{declaration.name}"
    if declaration.deprecated is not None and (declaration.null_is_deprecated or not given.is_null):
        summary = f"{subject} is deprecated, but is given a value"
        code, detail = DiagnosticCode.DEPRECATED, declaration.deprecated
        diagnostics.append(Diagnostic(Severity.WARNING, code, summary, detail, range=where))
    if declaration.type_defaults:
        given = apply_defaults(given, declaration.type_defaults, scope.budget)
    try:
        value = convert(given, declaration.type, scope.budget)
    except ConversionError:
        raise DiagnosticError(*_mismatches(variable, given, scope)) from None
    if value.is_null and not declaration.nullable:
        if declaration.default_for_null is None:
            summary = f"{subject} is null, but is not nullable and has no default"
            raise flow_error(DiagnosticCode.NULL_NOT_ALLOWED, summary, "Give it a value.", where)
        # That the default was taken tells that the concealed value was null.
        return declaration.default_for_null.conceal() if value.concealed else declaration.default_for_null
    if Mark.EPHEMERAL in value.deep_marks and not declaration.ephemeral:
        raise ephemeral_flow_error(subject, where, "Add `ephemeral = true` to the child's variable.")
    return value.with_marks(declaration.marks)


def _mismatches(variable: ChildVariable, given: Value, scope: Scope) -> list[Diagnostic]:
    declaration = variable.declaration
    subject, declared = f"var.{declaration.name}", declared_as(declaration)
    return [
        Diagnostic(
            Severity.ERROR,
            DiagnosticCode.TYPE_MISMATCH,
            mismatch.describe(subject),
            path=subject + mismatch.path,
            range=variable.range,
            declaration=declared,
        )
        for mismatch in convert_and_report(given, declaration.type, scope.budget).mismatches
    ]


def evaluate_child_output(output: Output, scope: Scope) -> Value:
    """A child's output. Unlike a root's, it may be sensitive without saying so. Raises DiagnosticError."""
    value = _converted(output, scope)
    if Mark.EPHEMERAL in value.deep_marks and not output.ephemeral:
        detail = "Add `ephemeral = true` to the output, or use ephemeralasnull()."
        raise ephemeral_flow_error(f"output.{output.name}", output.expression.range, detail)
    return value.with_marks(MARKS[output.sensitive, output.ephemeral])


def evaluate_root_output(output: Output, scope: Scope) -> Value:
    """The value, concealed if the output is sensitive. Raises DiagnosticError."""
    value, where, subject = _converted(output, scope), output.expression.range, f"output.{output.name}"
    if Mark.EPHEMERAL in value.deep_marks:
        raise ephemeral_flow_error(subject, where)
    if Mark.SENSITIVE in value.deep_marks and not output.sensitive:
        summary, detail = f"{subject} holds a sensitive value", "Add `sensitive = true` to the output."
        raise flow_error(DiagnosticCode.SENSITIVE_NOT_ALLOWED, summary, detail, where)
    scope.budget.charge_walk(value)
    return as_planned(value.conceal() if output.sensitive else value)


def _converted(output: Output, scope: Scope) -> Value:
    value = evaluate(output.expression, scope)
    if output.sensitive:
        value = value.conceal()
    if output.type_defaults:
        value = apply_defaults(value, output.type_defaults, scope.budget)
    try:
        return convert(value, output.type, scope.budget)
    except ConversionError as error:
        summary = error.mismatches[0].describe(f"output.{output.name}")
        detail = "Change the value or the output's type."
        raise flow_error(DiagnosticCode.INVALID_OUTPUT, summary, detail, output.expression.range) from None


def unknown_output(output: Output) -> Value:
    return unknown(output.type.without_optional())


def assemble_result(
    result: CallResult, repetition: Value, instances: Sequence[tuple[Key, Mapping[str, Value]]]
) -> Value:
    """`module.NAME`, from the outputs that each instance has. Any other is unknown."""
    if not repetition.is_known:
        return UNKNOWN
    objects = [
        object_of(
            {output.name: outputs.get(output.name) or unknown_output(output) for output in result.outputs}
        )
        for _, outputs in instances
    ]
    element = _unknown_instance(result).type if _is_fully_typed(result) else None
    if result.call.count:
        value = list_of(element, objects) if element else tuple_of(objects)
    elif result.call.for_each:
        entries = {str(key): value for (key, _), value in zip(instances, objects, strict=True)}
        value = map_of(element, entries) if element else object_of(entries)
    else:
        value = objects[0] if objects else NULL
    return value.with_marks(repetition.marks)


def unplanned_result(result: CallResult) -> Value:
    """`module.NAME` as Terraform has it while it validates: of a known type at most."""
    instance, call = _unknown_instance(result), result.call
    if call.enabled:
        return UNKNOWN
    if not call.repeats:
        return instance
    if not _is_fully_typed(result) and any(output.typed for output in result.child.folder.outputs.values()):
        return UNKNOWN
    return unknown((ListType if call.count else MapType)(instance.type))


def _unknown_instance(result: CallResult) -> Value:
    return object_of({output.name: unknown_output(output) for output in result.outputs})


def _is_fully_typed(result: CallResult) -> bool:
    """Whether all the child's outputs have a type. Only then are its instances a list or a map."""
    return not any(output.type.has_dynamic for output in result.child.folder.outputs.values())
