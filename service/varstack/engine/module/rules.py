"""Reading `validation`, `precondition` and `assert` blocks."""

from collections.abc import Iterable

from varstack.engine.codes import DiagnosticCode
from varstack.engine.module.declarations import ValidationRule
from varstack.engine.module.files import refuse_in_override
from varstack.engine.module.reader import Reader
from varstack.engine.module.shapes import Shape
from varstack.engine.syntax.json_syntax import Reading
from varstack.engine.syntax.tree import Block, StringLiteral
from varstack.engine.syntax.walking import references
from varstack.engine.values.value import string


def read_rules(blocks: Iterable[Block], parent: Shape, reader: Reader) -> tuple[ValidationRule, ...]:
    """The rules of those blocks that are whole."""
    return tuple(filter(None, (_read_rule(block, parent.blocks[block.type], reader) for block in blocks)))


def read_own_rules(blocks: list[Block], shape: Shape, reader: Reader) -> tuple[ValidationRule, ...]:
    """Check a block and its overrides against their shape, and give the rules: an override may have none."""
    original, *overrides = (reader.fit(block.body, shape, f"in the {block.type} block") for block in blocks)
    for inner in overrides:
        for block in inner:
            refuse_in_override(f"the {block.type} block", block.header_range, reader)
    return read_rules(original, shape, reader)


def _read_rule(block: Block, shape: Shape, reader: Reader) -> ValidationRule | None:
    reader.fit(block.body, shape, f"in the {block.type} block")
    attributes = block.body.attributes
    if not all(name in attributes for name in shape.required):
        return None
    condition, message = attributes["condition"].expression, attributes["error_message"].expression
    if not any(references(condition)):
        detail = "Its result would always be the same. Make it read the value that it is to check."
        reader.refuse(
            DiagnosticCode.INVALID_CONDITION, "the condition refers to nothing", detail, condition.range
        )
        return None
    texts = reader.excerpt(condition), reader.excerpt(message)
    literal = None
    if shape.arguments["error_message"] is Reading.LITERAL and message.range.file.endswith(".json"):
        literal = string(message.value) if isinstance(message, StringLiteral) else None
        message = reader.template(message) or message
    name, *others = {reference.names[:2] for part in (condition, message) for reference in references(part)}
    only_variable = name[1] if not others and len(name) == 2 and name[0] == "var" else None
    return ValidationRule(condition, message, *texts, block.header_range, literal, only_variable)
