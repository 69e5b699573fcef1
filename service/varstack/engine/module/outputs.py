"""Reading `output` and `check` blocks."""

from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.module import shapes
from varstack.engine.module.definitions import CheckBlock, Output, Preconditions
from varstack.engine.module.drafts import DraftDefinition, read_depends_on, references_of
from varstack.engine.module.files import Address, refuse_in_override
from varstack.engine.module.reader import Reader
from varstack.engine.module.rules import read_own_rules, read_rules
from varstack.engine.module.variables import read_deprecation
from varstack.engine.syntax.tree import Block, NullLiteral
from varstack.engine.type_expressions import TypeReader


def read_output(blocks: list[Block], reader: Reader) -> dict[Address, DraftDefinition]:
    """The output, after its preconditions if it has any."""
    original = blocks[0]
    name, where = original.labels[0], original.header_range
    reader.check_name(name, original.label_ranges[0])
    if "value" not in original.body.attributes:
        reader.refuse(
            DiagnosticCode.MISSING_ARGUMENT, '"value" is required in the output block', "Add it.", where
        )
    drafts: dict[Address, DraftDefinition] = {}
    if rules := read_own_rules(blocks, shapes.OUTPUT, reader):
        preconditions = Preconditions(name, rules, where)
        drafts["precondition", name] = DraftDefinition(preconditions, references_of(preconditions))
    output = Output(name, NullLiteral(where), where, deprecated=read_deprecation(blocks, reader))
    for block in blocks:
        output = _with_arguments(output, block, reader)
    for block in blocks[1:]:
        if read_depends_on(block.body, reader):
            refuse_in_override("depends_on", block.body.attributes["depends_on"].range, reader)
    depends_on = read_depends_on(original.body, reader)
    return drafts | {("output", name): DraftDefinition(output, references_of(output), depends_on=depends_on)}


def _with_arguments(output: Output, block: Block, reader: Reader) -> Output:
    attributes = block.body.attributes
    reader.text(block.body, "description")
    if "value" in attributes:
        output = replace(output, expression=attributes["value"].expression)
    if "type" in attributes:
        constraint = TypeReader(reader).read(attributes["type"].expression)
        output = replace(output, type=constraint.type, type_defaults=constraint.defaults, typed=True)
    if (sensitive := reader.flag(block.body, "sensitive")) is not None:
        output = replace(output, sensitive=sensitive)
    if (ephemeral := reader.flag(block.body, "ephemeral")) is not None:
        output = replace(output, ephemeral=ephemeral)
    return output


def read_check(block: Block, reader: Reader) -> tuple[DraftDefinition, Block | None]:
    """The check, and the data source that it declares for itself."""
    name, where = block.labels[0], block.header_range
    reader.check_name(name, block.label_ranges[0])
    inner = reader.fit(block.body, shapes.CHECK, "in the check block")
    assertions = [block for block in inner if block.type == "assert"]
    sources = [block for block in inner if block.type == "data"]
    if not assertions:
        reader.refuse(
            DiagnosticCode.INVALID_BLOCK, f'the check "{name}" has no assert block', "Add one.", where
        )
    for extra in sources[1:]:
        summary = f'the check "{name}" has more than one data block'
        reader.refuse(
            DiagnosticCode.INVALID_BLOCK, summary, "Split it into several checks.", extra.header_range
        )
    check = CheckBlock(name, read_rules(assertions, shapes.CHECK, reader), where)
    return DraftDefinition(check, references_of(check)), sources[0] if sources else None
