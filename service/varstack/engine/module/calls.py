"""Reading a `module` block, and telling which of a child's outputs a reference takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Range, Severity
from varstack.engine.module.definitions import CallArgument, CallSource, ModuleCall
from varstack.engine.module.drafts import DraftDefinition, read_depends_on, references_of
from varstack.engine.module.files import Address
from varstack.engine.module.reader import Reader
from varstack.engine.module.resources import as_template, bound_by, merge_overrides, read_repetition
from varstack.engine.syntax import tree
from varstack.engine.syntax.walking import Reference
from varstack.engine.values.mismatch import quote

_META_ARGUMENTS = frozenset(
    {"source", "version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations"}
)
# Its arguments go to the child, whatever their names.
_ESCAPE_BLOCK = "_"


@dataclass(frozen=True, slots=True)
class OutputUse:
    """A reference to the module of `call`. `output` is None where it takes them all.

    `key` is the name in `module.a.name`, where `a` has instances.
    """

    call: str
    output: str | None
    range: Range
    key: str | None = None


def read_call(blocks: list[tree.Block], reader: Reader, dialect: Dialect) -> dict[Address, DraftDefinition]:
    """The call, each of its arguments, and its source if that is an expression."""
    name, body = blocks[0].labels[0], merge_overrides(blocks)
    source, version, ignores = (
        _expression(body.attributes.get(meta_argument), reader)
        for meta_argument in ("source", "version", "ignore_nested_deprecations")
    )
    has_lifecycle = dialect is Dialect.OPENTOFU
    lifecycle = _attributes_in(body, "lifecycle") if has_lifecycle else {}
    call = ModuleCall(
        name,
        blocks[0].header_range,
        _text(source),
        _text(version),
        *read_repetition(("module", name), blocks, reader),
        enabled=_expression(lifecycle.get("enabled"), reader),
        ignore_nested_deprecations=isinstance(ignores, tree.BoolLiteral) and ignores.value,
    )
    errors = tuple(_faults(call, body, has_lifecycle=has_lifecycle))
    drafts: dict[Address, DraftDefinition] = {
        ("module", name): DraftDefinition(
            call, references_of(call), errors=errors, depends_on=read_depends_on(body, reader)
        )
    }
    if source and call.source is None:
        definition = CallSource(name, source, source.range)
        drafts["source", name] = DraftDefinition(definition, references_of(definition))
    given = {key: attribute for key, attribute in body.attributes.items() if key not in _META_ARGUMENTS}
    for key, attribute in (given | _attributes_in(body, _ESCAPE_BLOCK)).items():
        argument = CallArgument(key, _template(attribute, reader), attribute.name_range)
        bound = bound_by(call.count, call.for_each)
        drafts["argument", name, key] = DraftDefinition(argument, references_of(argument), bound)
    return drafts


def _attributes_in(body: tree.Body, kind: str) -> dict[str, tree.Attribute]:
    inner = (block.body.attributes for block in body.blocks if block.type == kind)
    return {name: attribute for attributes in inner for name, attribute in attributes.items()}


def _template(attribute: tree.Attribute, reader: Reader) -> tree.Expression:
    return as_template(attribute.expression, reader) or attribute.expression


def _expression(attribute: tree.Attribute | None, reader: Reader) -> tree.Expression | None:
    return _template(attribute, reader) if attribute else None


def _text(expression: tree.Expression | None) -> str | None:
    return expression.value if isinstance(expression, tree.StringLiteral) else None


def _faults(call: ModuleCall, body: tree.Body, *, has_lifecycle: bool) -> Iterator[Diagnostic]:
    if "source" not in body.attributes:
        summary = '"source" is required in the module block'
        yield Diagnostic(
            Severity.ERROR, DiagnosticCode.MISSING_ARGUMENT, summary, "Add it.", range=call.range
        )
    for block in body.blocks:
        if block.type != _ESCAPE_BLOCK and not (has_lifecycle and block.type == "lifecycle"):
            summary = f"the block {quote(block.type)} is not allowed in a module block"
            detail = 'A module takes only arguments. If this is one, put "=" after its name.'
            yield Diagnostic(
                Severity.ERROR, DiagnosticCode.UNEXPECTED_BLOCK, summary, detail, range=block.header_range
            )


def output_use(reference: Reference, call: ModuleCall) -> OutputUse:
    """The output that a reference takes.

    `module.a.id`, `module.a[each.key].id` and `module.a[*].id` all take `id` alone.
    """
    steps = _flattened((*reference.steps[1:], *reference.rest))
    first = next(steps, None)
    if isinstance(first, tree.Splat) and call.for_each is not None:
        # A splat takes the map of instances for one element, so the next name is an instance's key.
        return OutputUse(call.name, None, reference.range)
    step = next(steps, None) if call.repeats or isinstance(first, tree.Splat) else first
    match step:
        case tree.GetAttribute(name=name) | tree.Index(key=tree.StringLiteral(value=name)) if name.isascii():
            return OutputUse(call.name, name, reference.range)
    key = first.name if call.repeats and isinstance(first, tree.GetAttribute) else None
    return OutputUse(call.name, None, reference.range, key)


def _flattened(steps: Iterable[tree.Step]) -> Iterator[tree.Step]:
    """The steps up to the first splat, and then those that it applies to each element."""
    for step in steps:
        yield step
        if isinstance(step, tree.Splat):
            yield from step.steps
            return
