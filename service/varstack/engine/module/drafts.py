"""A definition as it is read, before its references are known to lead anywhere."""

from dataclasses import dataclass

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Range
from varstack.engine.module.definitions import Definition, expressions_of
from varstack.engine.module.reader import Reader
from varstack.engine.syntax import tree
from varstack.engine.syntax.json_syntax import Reading, to_expression
from varstack.engine.syntax.walking import Reference, references


@dataclass(frozen=True, slots=True)
class DraftDefinition:
    """A definition before its references are resolved.

    `references` are all that Terraform evaluates for the definition, evaluated here or not.

    `bound` are the roots that have a meaning only inside it, such as `each`. `errors` are those that
    Terraform finds only once it follows the definition. `depends_on` order it, and are never evaluated.
    The `unsure` of its references stand in a `dynamic` block, so they are wrong only if that isn't empty.
    """

    definition: Definition
    references: tuple[Reference, ...]
    bound: frozenset[str] = frozenset()
    errors: tuple[Diagnostic, ...] = ()
    depends_on: tuple[Reference, ...] = ()
    unsure: frozenset[Range] = frozenset()


def references_of(definition: Definition) -> tuple[Reference, ...]:
    return tuple(
        reference for expression in expressions_of(definition) for reference in references(expression)
    )


def read_depends_on(body: tree.Body, reader: Reader) -> tuple[Reference, ...]:
    if "depends_on" not in body.attributes:
        return ()
    expression = body.attributes["depends_on"].expression
    summary, detail = "depends_on must be a list of references", "Write it like [aws_vpc.main, module.db]."
    if not isinstance(expression, tree.TupleExpression):
        reader.refuse(DiagnosticCode.INVALID_ARGUMENT, summary, detail, expression.range)
        return ()
    evaluated: list[Reference] = []
    for item in expression.items:
        with reader.gathering():
            # Terraform still takes the quoted references of its first versions.
            quoted = isinstance(item, tree.StringLiteral)
            target = to_expression(item, Reading.EXPRESSION, reader.budget) if quoted else item
            if _is_reference(target):
                evaluated.extend(references(target))
            else:
                reader.refuse(DiagnosticCode.INVALID_ARGUMENT, summary, detail, item.range)
    return tuple(evaluated)


def _is_reference(expression: tree.Expression) -> bool:
    if isinstance(expression, tree.Traversal):
        return isinstance(expression.source, tree.Variable) and all(map(tree.is_fixed, expression.steps))
    return isinstance(expression, tree.Variable)
