"""`templatefile` and `templatestring`."""

from dataclasses import replace

from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.functions.bundle_paths import read_text
from varstack.engine.functions.signature import (
    CallContext,
    Function,
    FunctionError,
    FunctionTable,
    Invocation,
    LazyFunction,
    Parameter,
)
from varstack.engine.functions.textual import excerpt
from varstack.engine.limits import LimitError
from varstack.engine.syntax import tree
from varstack.engine.syntax.names import is_name
from varstack.engine.syntax.parser import parse_template
from varstack.engine.syntax.walking import references
from varstack.engine.values.conversion import convert
from varstack.engine.values.marks import Mark
from varstack.engine.values.refinement import NOT_NULL
from varstack.engine.values.types import DYNAMIC, MAPPING_TYPES, PRIMITIVES, STRING, describe
from varstack.engine.values.value import UNKNOWN, Value, normalize, not_null, unknown

# OpenTofu goes on to 1,024, which no stack here would hold. What lies deeper is unknown.
_DEEPEST_TEMPLATE = 20


def _refuse_nesting(context: CallContext) -> None:
    if context.template_depth:
        raise FunctionError("a template cannot render another; pass that one's result as a variable")


def _render(
    call: Invocation,
    source: str,
    name: str,
    variables: Value,
    *,
    may_read_files: bool,
    may_be_null: bool = False,
) -> Value:
    if not isinstance(variables.type, MAPPING_TYPES):
        raise FunctionError(f"it must be a map or an object, but it is {describe(variables.type)}", 1)
    for key in variables.entries:
        if not is_name(key):
            raise FunctionError(f"{excerpt(key)} cannot be the name of a template's variable", 1)
    try:
        template = parse_template(source, name, call.budget)
        for reference in references(template):
            if reference.root not in variables.entries:
                raise FunctionError(f"it lacks {excerpt(reference.root)}, which {reference.range} uses", 1)
        result = call.context.render(template, variables.entries, may_read_files=may_read_files)
    except LimitError as error:
        # A limit is reported whatever the arguments are, and a place in the template would tell of them.
        raise LimitError(*(replace(item, range=None) for item in error.diagnostics)) from None
    if result.is_null and not may_be_null:
        raise FunctionError("the template's result is null")
    return result


def _templatefile(call: Invocation, path: Value, variables: Value) -> Value:
    _refuse_nesting(call.context)
    if (source := read_text(call, path.text)) is None:
        return UNKNOWN
    return _render(call, normalize(source), path.text, variables, may_read_files=True)


def _evaluated(context: CallContext, expression: tree.Expression) -> Value:
    attempt = context.attempt(expression)
    if attempt.value is None:
        raise DiagnosticError(*attempt.errors)
    return attempt.value


def _templatestring(context: CallContext, reference: tree.Expression, vars_: tree.Expression) -> Value:
    _refuse_nesting(context)
    variables = _evaluated(context, vars_)
    if variables.is_null:
        raise FunctionError("it must not be null", 1)
    if not variables.is_known:
        return unknown(DYNAMIC if variables.type is DYNAMIC else STRING, NOT_NULL).with_marks(variables.marks)
    if not isinstance(
        reference.source if isinstance(reference, tree.Traversal) else reference, tree.Variable
    ):
        raise FunctionError("it must refer to a string that is defined elsewhere, such as local.text", 0)
    template = _evaluated(context, reference)
    if not template.is_known:
        return unknown(STRING, NOT_NULL).with_marks(variables.deep_marks)
    if template.type is not STRING or template.is_null:
        raise FunctionError("it must be a string", 0)
    # Terraform hides sensitivity from the template. The other marks stay, to keep its errors discreet.
    inputs = variables.deeply_unmarked(frozenset({Mark.SENSITIVE}))
    result = _render(Invocation(context, STRING), template.text, "template", inputs, may_read_files=False)
    if result.type not in (*PRIMITIVES, DYNAMIC):
        raise FunctionError(f"the template's result is {describe(result.type)}, not a string")
    return not_null(convert(result, STRING, context.budget)).with_marks(template.marks | variables.deep_marks)


def _tofu_render(call: Invocation, source: str | None, name: str, variables: Value) -> Value:
    """Render a template as OpenTofu does, where it may render another, and read files."""
    if call.context.template_depth >= _DEEPEST_TEMPLATE:
        return UNKNOWN
    return (
        UNKNOWN
        if source is None
        else _render(call, normalize(source), name, variables, may_read_files=True, may_be_null=True)
    )


def _tofu_templatefile(call: Invocation, path: Value, variables: Value) -> Value:
    return _tofu_render(call, read_text(call, path.text), path.text, variables)


def _tofu_templatestring(call: Invocation, template: Value, variables: Value) -> Value:
    return _tofu_render(call, template.text, "template", variables)


_VARIABLES = Parameter("vars")

FUNCTIONS: FunctionTable = {
    "templatefile": Function(
        (Parameter("path", STRING), _VARIABLES), DYNAMIC, _templatefile, never_null=False
    ),
    "templatestring": LazyFunction((Parameter("template"), _VARIABLES), _templatestring),
}
OPENTOFU_FUNCTIONS: FunctionTable = {
    name: Function((Parameter(first, STRING), _VARIABLES), DYNAMIC, implementation, never_null=False)
    for name, first, implementation in (
        ("templatefile", "path", _tofu_templatefile),
        ("templatestring", "template", _tofu_templatestring),
    )
}
