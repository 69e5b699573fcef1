"""A bundle's configuration files, read into top-level blocks by the address of what each defines."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from varstack.engine.bundle.dialects import is_override
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.module import shapes
from varstack.engine.module.reader import Reader
from varstack.engine.syntax.json_syntax import parse_json_body
from varstack.engine.syntax.parser import parse_body
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.tree import Attribute, Block, Body

_JSON_SCHEMA = shapes.FILE.json_schema()

# How the address of each kind of block begins. The other kinds define nothing that varstack reads.
_PREFIXES = {"variable": "var"} | {
    kind: kind for kind in ("output", "check", "module", "resource", "data", "ephemeral", "action")
}
_NOT_IN_OVERRIDES = frozenset({"check", "moved", "import"})

Address = tuple[str, ...]


def spell(address: Address) -> str:
    """The address as a module writes it."""
    return ".".join(address[1:] if address[0] == "resource" else address)


@dataclass(slots=True)
class Configuration:
    """A folder's top-level blocks.

    Each address has its block and then the blocks that override it. Of a local, only the last counts.
    """

    blocks: dict[Address, list[Block]] = field(default_factory=dict)
    locals: dict[str, Attribute] = field(default_factory=dict)


def read_configuration(files: Mapping[str, bytes], reader: Reader) -> tuple[Configuration, bool]:
    """The configuration that one folder's files make, and whether every file could be parsed."""
    names = sorted(files, key=lambda name: (is_override(name), name))
    if not names:
        detail = (
            "Upload the folder that holds the module's own .tf files, or name it as the path. "
            "For .tofu files, give opentofu as the dialect."
        )
        summary = "there is no .tf or .tf.json file at the top of the module"
        raise DiagnosticError(Diagnostic(Severity.ERROR, DiagnosticCode.NO_CONFIGURATION, summary, detail))
    bodies: dict[str, Body] = {}
    for name in names:
        with reader.gathering():
            bodies[name] = _parse(name, files[name], reader)
    whole = len(bodies) == len(names)
    configuration = Configuration()
    for name, body in bodies.items():
        blocks = reader.fit(body, shapes.FILE, "at the top of a file")
        if not is_override(name):
            _add_originals(blocks, configuration, reader)
        elif whole:
            _add_overrides(blocks, configuration, reader)
    return configuration, whole


def _parse(name: str, data: bytes, reader: Reader) -> Body:
    # Terraform allows bytes that aren't UTF-8 in some places, so the parsers judge them.
    text = data.decode(errors="surrogateescape")
    if name.endswith(".json"):
        body = parse_json_body(text, name, _JSON_SCHEMA, reader.budget)
    else:
        body = parse_body(text, name, reader.budget)
    reader.texts[name] = SourceText(text, name)
    return body


def _add_originals(blocks: list[Block], configuration: Configuration, reader: Reader) -> None:
    for attribute in _locals_of(blocks, reader):
        first = configuration.locals.setdefault(attribute.name, attribute)
        if first is not attribute:
            _refuse_duplicate(("local", attribute.name), first.name_range, attribute.name_range, reader)
    for address, block in _addressed(blocks):
        original = configuration.blocks.setdefault(address, [block])[0]
        if original is not block:
            _refuse_duplicate(address, original.header_range, block.header_range, reader)


def _add_overrides(blocks: list[Block], configuration: Configuration, reader: Reader) -> None:
    for attribute in _locals_of(blocks, reader):
        if attribute.name in configuration.locals:
            configuration.locals[attribute.name] = attribute
        else:
            _refuse_baseless(("local", attribute.name), attribute.name_range, reader)
    for block in blocks:
        if block.type in _NOT_IN_OVERRIDES:
            refuse_in_override(f"the {block.type} block", block.header_range, reader)
    for address, block in _addressed([block for block in blocks if block.type not in _NOT_IN_OVERRIDES]):
        if address in configuration.blocks:
            configuration.blocks[address].append(block)
        # Terraform passes over the overrides of an ephemeral resource.
        elif block.type != "ephemeral":
            _refuse_baseless(address, block.header_range, reader)


def _addressed(blocks: list[Block]) -> Iterator[tuple[Address, Block]]:
    return (((_PREFIXES[block.type], *block.labels), block) for block in blocks if block.type in _PREFIXES)


def _locals_of(blocks: list[Block], reader: Reader) -> Iterator[Attribute]:
    for block in blocks:
        if block.type != "locals":
            continue
        for inner in block.body.blocks:
            summary = f'the block "{inner.type}" is not allowed in a locals block'
            reader.refuse(
                DiagnosticCode.UNEXPECTED_BLOCK, summary, 'Put "=" after its name.', inner.header_range
            )
        for attribute in block.body.attributes.values():
            reader.check_name(attribute.name, attribute.name_range)
            yield attribute


def refuse_in_override(what: str, where: Range, reader: Reader) -> None:
    summary = f"{what} cannot stand in an override file"
    reader.refuse(DiagnosticCode.INVALID_OVERRIDE, summary, "Move it to an ordinary file.", where)


def _refuse_duplicate(address: Address, first: Range, second: Range, reader: Reader) -> None:
    detail = f"It is already declared at {first}. Remove or rename one of the two."
    reader.refuse(DiagnosticCode.DUPLICATE_DECLARATION, f"{spell(address)} is declared twice", detail, second)


def _refuse_baseless(address: Address, where: Range, reader: Reader) -> None:
    detail = "An override file can only change what an ordinary file declares. Declare it there first."
    reader.refuse(DiagnosticCode.INVALID_OVERRIDE, f"there is no {spell(address)} to override", detail, where)
