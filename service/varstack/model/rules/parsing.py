"""Reading files of `rule` blocks."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DiagnosticError, Range, Severity
from varstack.engine.expressions import ValueExpression, expression_of
from varstack.engine.limits import LimitError, Limits
from varstack.engine.module.reader import Reader
from varstack.engine.module.shapes import LITERAL, Shape
from varstack.engine.syntax import tree
from varstack.engine.syntax.parser import parse_body
from varstack.engine.syntax.source import SourceText
from varstack.engine.values.types import STRING
from varstack.model.names import EVERYTHING, GLOB_PATTERN, MAX_NAME_LENGTH
from varstack.model.rules.rule import Rule, RuleId, RuleKind

MOST_RULES = 500
MOST_CHARACTERS = 500_000
_MOST_GLOBS = 100
_MOST_ERRORS = 100
_ARGUMENTS = (*RuleKind, "error_message", "environments", "modules", "severity")
_RULE = Shape(1, dict.fromkeys(map(str, _ARGUMENTS), LITERAL), required=("error_message",))
_FILE = Shape(blocks={"rule": _RULE})


def parse_rules(
    files: Mapping[str, str],
    limits: Limits,
    managed_by: str | None = None,
    prefix: str | None = None,
    in_service: Callable[[str], str] = str,
) -> list[Rule]:
    """The rules of these texts. Raises DiagnosticError with every problem, each at its line.

    `in_service` gives the service's name for a module whose output a rule reads.
    """
    reader, rules = Reader(limits), dict[str, Rule]()
    characters = 0
    for file, text in files.items():
        if (characters := characters + len(text)) > MOST_CHARACTERS:
            _refuse_too_many(reader, f"{MOST_CHARACTERS:,} characters", Range(file, 1, 1, 1, 1))
        reader.texts[file] = SourceText(text, file)
        with reader.gathering():
            for block in reader.fit(parse_body(text, file, reader.budget), _FILE, "in a file of rules"):
                if len(rules) >= MOST_RULES:
                    _refuse_too_many(reader, f"{MOST_RULES} rules", block.header_range)
                if other := rules.get(block.labels[0]):
                    summary, detail = f'there are two rules "{other.name}"', f"The other is at {other.range}."
                    reader.refuse(DiagnosticCode.DUPLICATE_DECLARATION, summary, detail, block.header_range)
                elif rule := _read_rule(block, reader, managed_by, prefix, in_service):
                    rules[rule.name] = rule
    if reader.errors:
        raise DiagnosticError(*reader.errors[:_MOST_ERRORS])
    return list(rules.values())


def _refuse_too_many(reader: Reader, most: str, where: Range) -> None:
    detail = f"A repository's rules, or one of an admin's, may be at most {most}."
    reader.refuse(DiagnosticCode.LIMIT_EXCEEDED, "there are too many rules, or too long", detail, where)
    raise LimitError(reader.errors[-1])


def _read_rule(
    block: tree.Block,
    reader: Reader,
    managed_by: str | None,
    prefix: str | None,
    in_service: Callable[[str], str],
) -> Rule | None:
    [name], attributes, errors = block.labels, block.body.attributes, len(reader.errors)
    reader.check_name(name, block.label_ranges[0])
    if len(name) > MAX_NAME_LENGTH:
        detail = f"It may have {MAX_NAME_LENGTH} characters."
        reader.refuse(DiagnosticCode.INVALID_NAME, "the rule's name is too long", detail, block.header_range)
    reader.fit(block.body, _RULE, "in a rule")
    kind, severity = _kind(block, reader), _severity(block.body, reader)
    environments, modules = (_globs(attributes.get(key), reader) for key in ("environments", "modules"))
    expression, message = (_expression(attributes.get(key or ""), reader) for key in (kind, "error_message"))
    if not (kind and expression and message) or len(reader.errors) > errors:
        return None
    outputs = (*expression.outputs, *message.outputs)
    return Rule(
        RuleId(managed_by, name, kind, severity),
        reader.texts[block.range.file].excerpt(block.range),
        expression.syntax.range,
        prefix,
        environments,
        modules,
        expression,
        message,
        frozenset([*expression.variables, *message.variables]),
        {output: output._replace(module=in_service(output.module)) for output in outputs},
    )


def _kind(block: tree.Block, reader: Reader) -> RuleKind | None:
    kinds = [RuleKind(name) for name in block.body.attributes if name in tuple(RuleKind)]
    if len(kinds) > 1:
        where = block.body.attributes[kinds[1]].name_range
        summary = f"a rule may not have both {kinds[0]} and {kinds[1]}"
        reader.refuse(DiagnosticCode.UNEXPECTED_ARGUMENT, summary, "Write a rule for each.", where)
    # An argument that is not allowed has been refused already, and is most likely the kind, misspelt.
    elif not kinds and all(name in _ARGUMENTS for name in block.body.attributes):
        summary = "a rule needs one of condition, unique and disjoint"
        reader.refuse(DiagnosticCode.MISSING_ARGUMENT, summary, "Add one.", block.header_range)
    return kinds[0] if kinds else None


def _severity(body: tree.Body, reader: Reader) -> Severity:
    text = reader.text(body, "severity")
    if text not in (None, Severity.ERROR, Severity.WARNING):
        summary, where = 'severity must be "error" or "warning"', body.attributes["severity"].range
        reader.refuse(DiagnosticCode.INVALID_ARGUMENT, summary, "Change it, or leave it out.", where)
    return Severity.WARNING if text == Severity.WARNING else Severity.ERROR


def _globs(attribute: tree.Attribute | None, reader: Reader) -> tuple[str, ...]:
    if attribute is None or (value := reader.constant(attribute.expression)) is None:
        return EVERYTHING
    items = value.elements if isinstance(value.data, tuple) else ()
    globs = [item.text for item in items if item.type is STRING and not item.is_null]
    if not 0 < len(globs) == len(items) <= _MOST_GLOBS or not all(
        len(glob) <= MAX_NAME_LENGTH and re.fullmatch(GLOB_PATTERN, glob) for glob in globs
    ):
        summary = f"{attribute.name} must be a list of 1 to {_MOST_GLOBS} names or globs"
        detail = 'Write it as ["prod*"], or leave it out for all.'
        reader.refuse(DiagnosticCode.INVALID_ARGUMENT, summary, detail, attribute.expression.range)
    return tuple(globs)


def _expression(attribute: tree.Attribute | None, reader: Reader) -> ValueExpression | None:
    if attribute:
        try:
            with reader.gathering():
                expression = expression_of(attribute.expression)
                expression.check(reader.budget)
                return expression
        except LimitError as failure:
            problem = failure.diagnostics[0]
            raise LimitError(replace(problem, range=problem.range or attribute.range)) from None
    return None
