"""Linking definitions by their references, into the order in which they are evaluated."""

from collections.abc import Mapping
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import Definition, Local, Resource, expressions_of
from varstack.engine.module.drafts import Draft, references_of
from varstack.engine.module.files import Address, spell
from varstack.engine.module.module import Node
from varstack.engine.module.ordering import components
from varstack.engine.module.reader import Reader
from varstack.engine.module.references import address_of, follow
from varstack.engine.syntax.tree import Expression
from varstack.engine.syntax.walking import references

_MOST_NAMED_IN_CYCLE = 10
_STEPS_PER_REFERENCE = 8


def link(drafts: Mapping[Address, Draft], reader: Reader) -> tuple[Node, ...]:
    errors = {address: list(draft.errors) for address, draft in drafts.items()}
    edges = {address: _follow_all(address, drafts, errors[address], reader) for address in drafts}
    # A child module's arguments, which are not read here, can have Terraform evaluate a local early.
    if not any(address[0] == "module" for address in drafts):
        for address, draft in drafts.items():
            errors[address] += _locals_read_too_early(draft)
    definitions: dict[Address, Definition] = {}
    ephemeral: set[Address] = set()
    for component in components(edges):
        if len(component) > 1 or component[0] in edges[component[0]]:
            cycle = _cycle(component, drafts)
            for address in component:
                errors[address].append(cycle)
        for address in component:
            definition = _trim(drafts[address].definition, ephemeral)
            if _may_be_ephemeral(definition, ephemeral):
                ephemeral.add(address)
            if errors[address] or not isinstance(definition, Resource) or expressions_of(definition):
                definitions[address] = definition
    return _nodes(definitions, errors)


def _follow_all(
    origin: Address, drafts: Mapping[Address, Draft], errors: list[Diagnostic], reader: Reader
) -> dict[Address, None]:
    """What the definition depends on, in the order of its references."""
    draft, targets = drafts[origin], dict[Address, None]()
    reader.budget.charge_steps(_STEPS_PER_REFERENCE * len(draft.references))
    for reference in draft.references:
        try:
            if target := follow(reference, draft, drafts, reader):
                targets[target] = None
        except DiagnosticError as error:
            errors.extend(error.diagnostics)
    if isinstance(draft.definition, Declaration):
        targets.pop(origin, None)
    return targets


def _locals_read_too_early(draft: Draft) -> list[Diagnostic]:
    variable = draft.definition
    if not (isinstance(variable, Declaration) and variable.const):
        return []
    summary = f"a rule of the const variable {variable.name} cannot read a local"
    detail = "Terraform checks it before it evaluates any. Write the local's expression in the rule."
    return [
        Diagnostic(
            Severity.ERROR,
            DiagnosticCode.INVALID_REFERENCE,
            summary,
            detail,
            variable.name,
            range=found.range,
        )
        for found in draft.references
        if found.root == "local"
    ]


def _cycle(component: list[Address], drafts: Mapping[Address, Draft]) -> Diagnostic:
    names = [spell(address) for address in component[:_MOST_NAMED_IN_CYCLE]]
    if len(component) > len(names):
        names.append(f"{len(component) - len(names):,} more")
    *others, last = names
    summary = (
        f"{', '.join(others)} and {last} depend on each other" if others else f"{last} depends on itself"
    )
    detail = "Remove one of the references."
    if any(address[0] == "var" for address in component):
        detail += " A variable depends on all that its validation rules read."
    return Diagnostic(
        Severity.ERROR, DiagnosticCode.CYCLE, summary, detail, range=drafts[component[0]].definition.range
    )


def _may_be_ephemeral(definition: Definition, ephemeral: set[Address]) -> bool:
    if isinstance(definition, Declaration):
        return definition.ephemeral
    return isinstance(definition, Local) and _reads_ephemeral(definition.expression, ephemeral)


def _reads_ephemeral(expression: Expression, ephemeral: set[Address], *, through_each: bool = False) -> bool:
    return any(
        reference.root == "ephemeral"
        or reference.names[:2] == ("terraform", "applying")
        or (through_each and reference.root == "each")
        or address_of(reference) in ephemeral
        for reference in references(expression)
    )


def _trim(definition: Definition, ephemeral: set[Address]) -> Definition:
    """Without the arguments that no ephemeral value can reach, which are most of a real module's text."""
    if not isinstance(definition, Resource):
        return definition
    through_each = definition.for_each is not None and _reads_ephemeral(definition.for_each, ephemeral)
    reached = (
        argument
        for argument in definition.arguments
        if _reads_ephemeral(argument.expression, ephemeral, through_each=through_each)
    )
    return replace(definition, arguments=tuple(reached))


def _nodes(
    definitions: Mapping[Address, Definition], errors: Mapping[Address, list[Diagnostic]]
) -> tuple[Node, ...]:
    positions = {address: position for position, address in enumerate(definitions)}
    reads: list[tuple[int, ...]] = []
    readers: list[list[int]] = [[] for _ in definitions]
    for position, (address, definition) in enumerate(definitions.items()):
        read = {address_of(found) for found in references_of(definition) if found.root in ("var", "local")}
        reads.append(
            ()
            if errors[address]
            else tuple(sorted(positions[each] for each in read - {address} if each in positions))
        )
        for earlier in reads[-1]:
            readers[earlier].append(position)
    needed = {position for address, position in positions.items() if address[0] == "var"}
    for position in reversed(range(len(reads))):
        if position in needed:
            needed.update(reads[position])
    return tuple(
        Node(definition, reads[at], tuple(readers[at]), at not in needed, tuple(errors[address]))
        for at, (address, definition) in enumerate(definitions.items())
    )
