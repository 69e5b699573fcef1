"""Reading a `variable` block, and those that override it, into a declaration."""

from dataclasses import dataclass, replace

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Range, Severity, Source, SourceKind
from varstack.engine.module import shapes
from varstack.engine.module.constants import find_unservable
from varstack.engine.module.declarations import MARKS, Declaration, ValidationRule
from varstack.engine.module.reader import Reader
from varstack.engine.module.rules import read_own_rules
from varstack.engine.syntax.tree import Block
from varstack.engine.syntax.walking import references
from varstack.engine.type_expressions import Constraint, TypeReader
from varstack.engine.values.conversion import convert_and_report
from varstack.engine.values.defaults import apply_defaults
from varstack.engine.values.value import Value

# A module call gives these a meaning of their own.
_RESERVED = frozenset(
    {"source", "version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations"}
    | {"lifecycle", "locals", "provider", "_"}
)
_FLAGS = {"sensitive": False, "ephemeral": False, "const": False, "nullable": True}


@dataclass(frozen=True, slots=True)
class _Typing:
    """A variable's type and default as far as its blocks have been read. None is for not written."""

    constraint: Constraint | None = None
    default: Value | None = None
    default_range: Range | None = None


def read_variable(blocks: list[Block], reader: Reader) -> Declaration:
    original = blocks[0]
    name = original.labels[0]
    with reader.about(name):
        _check_name(name, original.label_ranges[0], reader)
        validations = read_own_rules(blocks, shapes.VARIABLE, reader)
        _check_validations(name, validations, reader)
        written = [_read_flags(block, reader) for block in blocks]
        flags = _FLAGS | {flag: truth for block_flags in written for flag, truth in block_flags.items()}
        conceal = any(block_flags.get("sensitive") or block_flags.get("ephemeral") for block_flags in written)
        typing = _read_typing(blocks, written, reader, conceal)
        defaults = _final_defaults(typing, reader)
        descriptions = [
            text for block in blocks if (text := reader.text(block.body, "description")) is not None
        ]
        deprecated = read_deprecation(blocks, reader)
    marks, where = MARKS[flags["sensitive"], flags["ephemeral"]], typing.default_range
    default, default_for_null = (
        default and default.deeply_unmarked().with_marks(marks) for default in defaults
    )
    constraint = typing.constraint or Constraint()
    return Declaration(
        name,
        constraint.type,
        original.header_range,
        default=default,
        description=descriptions[-1] if descriptions else None,
        sensitive=flags["sensitive"],
        nullable=flags["nullable"],
        ephemeral=flags["ephemeral"],
        const=flags["const"],
        deprecated=deprecated,
        null_is_deprecated=reader.dialect is Dialect.OPENTOFU,
        validations=validations,
        typed=typing.constraint is not None,
        type_defaults=constraint.defaults,
        default_for_null=default if default_for_null == default else default_for_null,
        default_source=Source(SourceKind.DEFAULT, where.file, where.line) if where else None,
    )


def read_deprecation(blocks: list[Block], reader: Reader) -> str | None:
    """The variable's `deprecated` message.

    Terraform reads one in an override, and then ignores it. OpenTofu takes it, but no empty one.
    """
    written = [reader.text(block.body, "deprecated") for block in blocks]
    if reader.dialect is Dialect.TERRAFORM:
        return written[0]
    for block, text in zip(blocks, written, strict=True):
        if text is not None and not text.strip():
            where, detail = block.body.attributes["deprecated"].range, "Say what to use instead."
            reader.refuse(DiagnosticCode.INVALID_ARGUMENT, "deprecated cannot be empty", detail, where)
    return next(filter(None, reversed(written)), None)


def _check_name(name: str, where: Range, reader: Reader) -> None:
    reader.check_name(name, where)
    if name in _RESERVED and (name, reader.dialect) != ("ignore_nested_deprecations", Dialect.OPENTOFU):
        detail = "It has a meaning of its own in a module block. Choose another name."
        reader.refuse(
            DiagnosticCode.INVALID_NAME, f'"{name}" cannot be the name of a variable', detail, where
        )


def _check_validations(name: str, validations: tuple[ValidationRule, ...], reader: Reader) -> None:
    for rule in validations:
        if not any(reference.names[:2] == ("var", name) for reference in references(rule.condition)):
            detail = "Make it read that variable, or move the rule to the variable that it checks."
            reader.refuse(
                DiagnosticCode.INVALID_CONDITION,
                f"the condition does not read var.{name}",
                detail,
                rule.condition.range,
            )


def _read_flags(block: Block, reader: Reader) -> dict[str, bool]:
    """The flags that this block sets."""
    flags = {flag: truth for flag in _FLAGS if (truth := reader.flag(block.body, flag)) is not None}
    for secret in ("sensitive", "ephemeral"):
        if flags.get("const") and flags.get(secret):
            summary = f"a variable cannot be both const and {secret}"
            reader.refuse(
                DiagnosticCode.INVALID_ARGUMENT, summary, "Remove one of the two.", block.header_range
            )
    return flags


def _read_typing(
    blocks: list[Block], written: list[dict[str, bool]], reader: Reader, conceal: bool
) -> _Typing:
    """Read the type and the default.

    Terraform checks the default after each block, so a later override cannot mend an earlier fault.
    """
    typing, nullable = _Typing(), True
    for block, flags in zip(blocks, written, strict=True):
        own = _read_own_typing(block, reader, conceal)
        typing = own if block is blocks[0] else _override(typing, own, reader)
        nullable = flags.get("nullable", nullable)
        if not nullable and typing.default and typing.default.is_null and typing.default_range:
            summary = "the default cannot be null where nullable is false"
            reader.refuse(
                DiagnosticCode.INVALID_DEFAULT, summary, "Remove one of the two.", typing.default_range
            )
            typing = _Typing(typing.constraint)
    return typing


def _read_own_typing(block: Block, reader: Reader, conceal: bool) -> _Typing:
    attributes = block.body.attributes
    typing = _Typing()
    if "type" in attributes:
        typing = _Typing(TypeReader(reader, conceal).read_variable_type(attributes["type"].expression))
    if "default" not in attributes:
        return typing
    expression = attributes["default"].expression
    default = reader.constant(expression)
    if default and conceal:
        default = default.conceal()
    return _conform(replace(typing, default=default, default_range=expression.range), reader, fill=True)


def _override(base: _Typing, override: _Typing, reader: Reader) -> _Typing:
    constraint = base.constraint
    if override.constraint:
        # Terraform takes the override's type, and keeps the optional defaults of the original's.
        constraint = Constraint(override.constraint.type, constraint.defaults if constraint else None)
    return _conform(
        replace(override if override.default else base, constraint=constraint), reader, fill=False
    )


def _conform(typing: _Typing, reader: Reader, *, fill: bool) -> _Typing:
    """The typing with its default converted, after filling in optional attributes if `fill` says so."""
    default, constraint = typing.default, typing.constraint
    if default is None or constraint is None:
        return typing
    if fill and constraint.defaults:
        default = apply_defaults(default, constraint.defaults, reader.budget)
    conversion = convert_and_report(default, constraint.type, reader.budget)
    for mismatch in conversion.mismatches:
        summary, detail = mismatch.describe("default"), "Change the default or the variable's type."
        reader.errors.append(
            Diagnostic(
                Severity.ERROR, DiagnosticCode.INVALID_DEFAULT, summary, detail, range=typing.default_range
            )
        )
    return replace(typing, default=conversion.value)


def _final_defaults(typing: _Typing, reader: Reader) -> tuple[Value | None, Value | None]:
    """The value of the variable when it is unset, and the one that stands in for null."""
    constraint = typing.constraint or Constraint()
    if constraint.type.has_dynamic:
        # Terraform converts the default again when it plans, and an `any` may not settle the same way twice.
        typing = _conform(typing, reader, fill=False)
    default = typing.default
    if constraint.defaults or constraint.type.has_dynamic:
        # When a variable is unset, Terraform treats its default as a given value and fills it in again.
        default = _conform(typing, reader, fill=True).default
    if default is None:
        return None, None
    if problem := find_unservable(default, reader.budget):
        reader.errors.append(replace(problem, range=typing.default_range))
    return default, typing.default
