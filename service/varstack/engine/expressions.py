"""Expressions over final values: `var.NAME`, `environment.name` and `output.MODULE.NAME`.

They have Terraform's syntax and evaluator, and every function that needs no file, clock or chance.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from varstack.engine.budget import Budget
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.functions.registry import functions_of, outside_need
from varstack.engine.suggestions import nearest
from varstack.engine.syntax import tree
from varstack.engine.syntax.names import is_name
from varstack.engine.syntax.parser import parse_expression
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.walking import Reference, references, span, walk
from varstack.engine.values.types import STRING
from varstack.engine.values.value import UNKNOWN, Value, object_of, string, unknown

ENVIRONMENT_NAME = "environment.name"
_ROOTS = ("var", "environment", "output")
_FUNCTIONS = frozenset(name for dialect in Dialect for name in functions_of(dialect))
_MOST_ERRORS = 20


class OutputName(NamedTuple):
    """One output of one root module."""

    module: str
    name: str

    def __str__(self) -> str:
        return f"output{_step(self.module)}.{self.name}"


@dataclass(frozen=True, slots=True, eq=False)
class ValueExpression:
    """A parsed expression, and the names that it reads, each once and in the order written."""

    syntax: tree.Expression = field(repr=False)
    variables: tuple[str, ...]
    outputs: tuple[OutputName, ...]
    reads_environment: bool

    @property
    def reads(self) -> tuple[str, ...]:
        """The names as an expression spells them."""
        environment = [ENVIRONMENT_NAME] if self.reads_environment else []
        return (*(f"var.{name}" for name in self.variables), *environment, *map(str, self.outputs))

    def evaluate(
        self,
        budget: Budget,
        variables: Mapping[str, Value],
        environment: str | None = None,
        outputs: Mapping[OutputName, Value] | None = None,
        dialect: Dialect = Dialect.TERRAFORM,
        *,
        is_secret: bool = False,
    ) -> Value:
        """The expression's value, with the marks of what it read. Whatever is not given is unknown.

        Raises DiagnosticError, which quotes no concealed value, and with `is_secret` none of the text.
        """
        by_module: dict[str, dict[str, Value]] = {}
        for output in self.outputs:
            by_module.setdefault(output.module, {})[output.name] = (outputs or {}).get(output, UNKNOWN)
        names = {"output": object_of({module: object_of(own) for module, own in by_module.items()})}
        if self.reads_environment:
            names["environment"] = object_of(
                {"name": string(environment) if environment else unknown(STRING)}
            )
        namespaces = {"var": {name: variables.get(name, UNKNOWN) for name in self.variables}}
        scope = Scope(budget, names, namespaces, dialect=dialect, self_contained=True, is_secret=is_secret)
        return evaluate(self.syntax, scope)

    def check(self, budget: Budget) -> None:
        """Raises DiagnosticError, quoting nothing, if it fails whatever the values that it reads are."""
        called = set(_called(self.syntax))
        if dialect := next((dialect for dialect in Dialect if called <= functions_of(dialect).keys()), None):
            self.evaluate(budget, {}, dialect=dialect, is_secret=True)


def read_expression(text: str, filename: str, budget: Budget) -> ValueExpression:
    """Parse an expression. Raises DiagnosticError, which quotes none of the text."""
    return expression_of(parse_expression(text, filename, budget))


def expression_of(syntax: tree.Expression) -> ValueExpression:
    """Find what parsed syntax reads. Raises DiagnosticError for each name or function that it may not use."""
    variables: dict[str, None] = {}
    outputs: dict[OutputName, None] = {}
    reads_environment, errors = False, list(_function_errors(syntax))
    for reference in references(syntax):
        match reference.names, _output_name(reference):
            case ("var", name, *_), _:
                variables[name] = None
            case ("environment", "name", *_), _:
                reads_environment = True
            case _, OutputName() as output:
                outputs[output] = None
            case _ if len(errors) < _MOST_ERRORS:
                errors.append(_reference_error(reference))
    if errors:
        raise DiagnosticError(*errors[:_MOST_ERRORS])
    return ValueExpression(syntax, tuple(variables), tuple(outputs), reads_environment)


def is_constant(syntax: tree.Expression) -> bool:
    """Whether a tfvars file could hold it, as it reads no name and calls no function."""
    return next(references(syntax), None) is None and next(_called(syntax), None) is None


def with_variable_renamed(text: str, old: str, new: str, budget: Budget) -> str:
    """The text with `var.new` for each `var.old`, and all else as it was written."""

    def edit(reference: Reference) -> str | None:
        return f"var.{new}" if reference.names[:2] == ("var", old) else None

    return _edited(text, edit, budget)


def with_modules_renamed(text: str, rename: Callable[[str], str], budget: Budget) -> str:
    """The text with each module whose output it reads under the name that `rename` gives."""

    def edit(reference: Reference) -> str | None:
        output = _output_name(reference)
        module = output and rename(output.module)
        return f"output{_step(module)}" if output and module and module != output.module else None

    return _edited(text, edit, budget)


def _edited(text: str, edit: Callable[[Reference], str | None], budget: Budget) -> str:
    """The text with the root and the first step of some references replaced."""
    source, pieces, done = SourceText(text, ""), [], 0
    replacements = [
        (source.offsets(span(reference.range, reference.steps[0].range)), replacement)
        for reference in references(parse_expression(source.text, "", budget))
        if (replacement := edit(reference))
    ]
    for (start, end), replacement in sorted(replacements):
        pieces += [source.text[done:start], replacement]
        done = end
    return "".join([*pieces, source.text[done:]])


def _step(key: str) -> str:
    return f".{key}" if is_name(key) else f"[{json.dumps(key)}]"


def _output_name(reference: Reference) -> OutputName | None:
    keys = [key for step in reference.steps[:2] if (key := _key(step))]
    return OutputName(*keys) if reference.root == "output" and len(keys) == 2 and is_name(keys[1]) else None


def _key(step: tree.Step) -> str | None:
    match step:
        case tree.GetAttribute(name=key) | tree.Index(key=tree.StringLiteral(value=key)):
            return key
    return None


def _called(syntax: tree.Expression) -> Iterator[str]:
    return (node.name.removeprefix("core::") for node in walk(syntax) if isinstance(node, tree.Call))


def _function_errors(syntax: tree.Expression) -> Iterator[Diagnostic]:
    calls = (node for node in walk(syntax) if isinstance(node, tree.Call))
    refused = (
        (call, name)
        for call in calls
        if outside_need(name := call.name.removeprefix("core::")) or name not in _FUNCTIONS
    )
    for _, (call, name) in zip(range(_MOST_ERRORS), refused, strict=False):
        if need := outside_need(name):
            summary = f"{f'{name}()' if name in _FUNCTIONS else 'this function'} needs {need}"
            detail = "An expression must give the same value each time. Call it in the module instead."
            yield _error(DiagnosticCode.FUNCTION_NOT_ALLOWED, summary, detail, call.name_range)
        else:
            summary, suggestion = "there is no function of this name", nearest(name, _FUNCTIONS)
            yield _error(DiagnosticCode.UNKNOWN_FUNCTION, summary, "", call.name_range, suggestion)


def _reference_error(reference: Reference) -> Diagnostic:
    summary = f"an expression can read only var.NAME, {ENVIRONMENT_NAME} and output.MODULE.NAME"
    if reference.root in _ROOTS:
        detail = 'Spell the names out. A module with a dot in its name is written as output["pay.dns"].NAME.'
        return _error(DiagnosticCode.INVALID_REFERENCE, summary, detail, reference.range)
    detail, suggestion = "If this is text, put it in double quotes.", nearest(reference.root, _ROOTS)
    return _error(DiagnosticCode.INVALID_REFERENCE, summary, detail, reference.range, suggestion)


def _error(
    code: DiagnosticCode, summary: str, detail: str, where: Range, suggestion: str | None = None
) -> Diagnostic:
    return Diagnostic(Severity.ERROR, code, summary, detail, range=where, suggestion=suggestion)
