"""Reading resources, for what they refer to and where a secret may flow.

No provider's schema is at hand, so nothing here refuses an argument or a nested block by its name.
"""

from collections.abc import Iterator
from dataclasses import replace

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.module import shapes
from varstack.engine.module.definitions import Resource, SavedArgument
from varstack.engine.module.drafts import DraftDefinition, read_depends_on, references_of
from varstack.engine.module.files import Address, spell
from varstack.engine.module.reader import Reader
from varstack.engine.module.rules import read_rules
from varstack.engine.syntax import tree
from varstack.engine.syntax.walking import Reference, references

_META_ARGUMENTS = frozenset({"count", "for_each", "depends_on", "provider"})
# These run at apply and are never saved, so an ephemeral value may enter them.
_UNSAVED_BLOCKS = frozenset({"provisioner", "connection"})
_SAVING_KINDS = frozenset({"resource", "data"})


def is_write_only(resource: str, name: str) -> bool:
    """Whether an argument goes to the provider without being saved, by the providers' convention."""
    return name.endswith("_wo") or (name == "sensitive_body" and resource.startswith("azapi_"))


def read_repetition(
    address: Address, blocks: list[tree.Block], reader: Reader
) -> tuple[tree.Expression | None, tree.Expression | None]:
    """The `count` and the `for_each` of a block and its overrides, of which at most one is not None."""
    attributes: dict[str, tree.Attribute] = {}
    for own in (block.body.attributes for block in blocks):
        attributes |= own
        if "count" in own and "for_each" in own:
            summary, where = f"{spell(address)} has both count and for_each", own["for_each"].expression.range
            reader.refuse(DiagnosticCode.INVALID_ARGUMENT, summary, "Keep one of the two.", where)
    count, for_each = (
        attribute.expression if attribute else None
        for attribute in map(attributes.get, ("count", "for_each"))
    )
    # Where an override brings the other of the two, Terraform goes by the count.
    return count, None if count else for_each


def bound_by(count: tree.Expression | None, for_each: tree.Expression | None) -> frozenset[str]:
    return frozenset(["count"] if count else ["each"] if for_each else [])


def read_resource(address: Address, blocks: list[tree.Block], reader: Reader) -> DraftDefinition:
    kind, body = blocks[0].type, merge_overrides(blocks)
    count, for_each = read_repetition(address, blocks, reader)
    resource = Resource(spell(address), blocks[0].header_range, count, for_each)
    depends_on = read_depends_on(body, reader)
    if kind == "action":
        return DraftDefinition(resource, references_of(resource), depends_on=depends_on)

    lifecycles = [block for block in blocks[0].body.blocks if block.type == "lifecycle"]
    conditions = [
        condition for block in lifecycles for condition in reader.fit(block.body, shapes.LIFECYCLE, "")
    ]
    preconditions = [block for block in conditions if block.type == "precondition"]
    resource = replace(resource, preconditions=read_rules(preconditions, shapes.LIFECYCLE, reader))
    if reader.dialect is Dialect.OPENTOFU and not (count or for_each):
        switches = [
            block.body.attributes.get("enabled") for block in body.blocks if block.type == "lifecycle"
        ]
        enabled = next(filter(None, switches), None)
        resource = replace(resource, enabled=as_template(enabled.expression, reader) if enabled else None)
    arguments = list(_arguments(_without_meta(body), "", frozenset(), reader))
    references = (
        *references_of(resource),
        *(reference for one in arguments for reference in _free(one)),
        *_read_at_apply(body, conditions, reader),
    )
    unsure = frozenset(reference.range for one in arguments if _is_generated(one) for reference in _free(one))
    if kind in _SAVING_KINDS:
        saved = (
            argument
            for argument in arguments
            if not any(is_write_only(resource.address, name) for name in argument.name.split("."))
        )
        resource = replace(resource, arguments=tuple(saved))
    return DraftDefinition(
        resource, references, bound_by(count, for_each), depends_on=depends_on, unsure=unsure
    )


def _is_generated(argument: SavedArgument) -> bool:
    """Whether a `dynamic` block holds it. In JSON, such a block looks like an argument."""
    return bool(argument.iterators) or argument.name == "dynamic"


def _read_at_apply(body: tree.Body, conditions: list[tree.Block], reader: Reader) -> Iterator[Reference]:
    """The variables and locals of postconditions and provisioners, which may read their own resource too."""
    free = [
        reference
        for block in conditions
        if block.type == "postcondition"
        for attribute in block.body.attributes.values()
        for reference in references(attribute.expression)
    ]
    for block in body.blocks:
        if block.type in _UNSAVED_BLOCKS:
            free += [
                reference
                for one in _arguments(block.body, "", frozenset(), reader)
                for reference in _free(one)
            ]
    return (reference for reference in free if reference.root in ("var", "local"))


def merge_overrides(blocks: list[tree.Block]) -> tree.Body:
    """An override replaces arguments one by one, and nested blocks a whole type at a time."""
    attributes: dict[str, tree.Attribute] = {}
    inner: dict[str, list[tree.Block]] = {}
    for block in blocks:
        attributes |= block.body.attributes
        own: dict[str, list[tree.Block]] = {}
        for inner_block in block.body.blocks:
            own.setdefault(_generated_type(inner_block), []).append(inner_block)
        inner |= own
    return tree.Body(
        attributes, tuple(block for group in inner.values() for block in group), blocks[0].body.range
    )


def _generated_type(block: tree.Block) -> str:
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type


def _without_meta(body: tree.Body) -> tree.Body:
    attributes = {
        name: attribute for name, attribute in body.attributes.items() if name not in _META_ARGUMENTS
    }
    blocks = (
        block for block in body.blocks if block.type != "lifecycle" and block.type not in _UNSAVED_BLOCKS
    )
    return tree.Body(attributes, tuple(blocks), body.range)


def _arguments(
    body: tree.Body, prefix: str, iterators: frozenset[str], reader: Reader
) -> Iterator[SavedArgument]:
    for name, attribute in body.attributes.items():
        if expression := as_template(attribute.expression, reader):
            yield SavedArgument(prefix + name, expression, iterators)
    for block in body.blocks:
        name = _generated_type(block)
        if block.type != "dynamic":
            yield from _arguments(block.body, f"{prefix}{name}.", iterators, reader)
            continue
        attributes = block.body.attributes
        if "for_each" in attributes:
            yield SavedArgument(prefix + name, attributes["for_each"].expression, iterators, repeats=True)
        named = attributes["iterator"].expression if "iterator" in attributes else None
        inside = iterators | {named.name if isinstance(named, tree.Variable) else name}
        for content in block.body.blocks:
            yield from _arguments(content.body, f"{prefix}{name}.", inside, reader)


def as_template(expression: tree.Expression, reader: Reader) -> tree.Expression | None:
    """The expression as a template, or None.

    In JSON a nested block looks like an object, so what is no template may be a comment inside one.
    """
    return reader.template(expression) if expression.range.file.endswith(".json") else expression


def _free(argument: SavedArgument) -> Iterator[Reference]:
    free = (
        reference for reference in references(argument.expression) if reference.root not in argument.iterators
    )
    # In JSON, any other root may be the iterator of a dynamic block that looks like an object.
    in_json = argument.expression.range.file.endswith(".json")
    return (reference for reference in free if reference.root in ("var", "local")) if in_json else free
