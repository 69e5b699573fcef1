"""Following the references of one folder's definitions to each other."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.module.calls import OutputUse, output_use
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import Definition, Local, ModuleCall, Output, Resource, expressions_of
from varstack.engine.module.drafts import DraftDefinition, references_of
from varstack.engine.module.files import Address
from varstack.engine.module.reader import Reader
from varstack.engine.module.references import PROGRAM_NAMES, address_of, follow
from varstack.engine.syntax.tree import Call, Expression
from varstack.engine.syntax.walking import Reference, references, walk

_STEPS_PER_REFERENCE = 8


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """A definition among the others of its folder.

    Terraform orders it `after` these, and after `outputs_named`. Evaluating it here needs only `reads`
    and `outputs_read`, and with `repeated` also `each` or `count`. It calls the `functions`.
    `awaited` are the calls that its `depends_on` names as a whole.
    """

    definition: Definition
    after: tuple[Address, ...]
    reads: tuple[Address, ...]
    outputs_named: tuple[OutputUse, ...]
    outputs_read: tuple[OutputUse, ...]
    errors: tuple[Diagnostic, ...]
    functions: frozenset[str]
    repeated: bool
    reads_workspace: bool
    awaited: tuple[str, ...]


def find_members(drafts: Mapping[Address, DraftDefinition], reader: Reader) -> dict[Address, Member]:
    ephemeral = _may_be_ephemeral(drafts)
    return {address: _member(address, drafts, ephemeral, reader) for address in drafts}


def _member(
    address: Address, drafts: Mapping[Address, DraftDefinition], ephemeral: set[Address], reader: Reader
) -> Member:
    draft = drafts[address]
    errors = list(draft.errors)
    after = _follow_all(draft, drafts, errors, reader)
    definition = _trim(draft.definition, ephemeral)
    evaluated = references_of(definition) if isinstance(definition, Resource) else draft.references
    reads = dict.fromkeys(
        address_of(reference) for reference in evaluated if reference.root in ("var", "local")
    )
    if isinstance(definition, Declaration):
        after.pop(address, None)
    if isinstance(definition, Output) and (guard := ("precondition", definition.name)) in drafts:
        after[guard] = reads[guard] = None
    calls = (
        part
        for expression in expressions_of(definition)
        for part in walk(expression)
        if isinstance(part, Call)
    )
    return Member(
        definition,
        tuple(after),
        tuple(read for read in reads if read in after),
        _output_uses(draft.references, drafts),
        _output_uses(evaluated, drafts),
        tuple(errors),
        frozenset(call.name.removeprefix("core::") for call in calls),
        repeated=any(reference.root in draft.bound for reference in evaluated),
        reads_workspace=any(
            reference.root in PROGRAM_NAMES and reference.names[1:2] == ("workspace",)
            for reference in evaluated
        ),
        awaited=tuple(
            reference.names[1]
            for reference in draft.depends_on
            if reference.root == "module" and len(reference.names) == 2 and not reference.steps[1:]
        ),
    )


def _follow_all(
    draft: DraftDefinition,
    drafts: Mapping[Address, DraftDefinition],
    errors: list[Diagnostic],
    reader: Reader,
) -> dict[Address, None]:
    """What the definition depends on, in the order of its references."""
    targets = dict[Address, None]()
    reader.budget.charge_steps(_STEPS_PER_REFERENCE * (len(draft.references) + len(draft.depends_on)))
    for reference in (*draft.references, *draft.depends_on):
        try:
            if target := follow(reference, draft, drafts, reader):
                targets[target] = None
        except DiagnosticError as error:
            errors.extend(() if reference.range in draft.unsure else error.diagnostics)
    return targets


def _output_uses(
    references: Iterable[Reference], drafts: Mapping[Address, DraftDefinition]
) -> tuple[OutputUse, ...]:
    called = (
        (reference, drafts.get(address_of(reference)))
        for reference in references
        if reference.root == "module"
    )
    return tuple(
        output_use(reference, draft.definition)
        for reference, draft in called
        if draft and isinstance(draft.definition, ModuleCall)
    )


def _may_be_ephemeral(drafts: Mapping[Address, DraftDefinition]) -> set[Address]:
    """The variables that are, the calls, whose outputs may be, and the locals that any of them reach."""
    readers: dict[Address, list[Address]] = {}
    pending: list[Address] = []
    for address, draft in drafts.items():
        match draft.definition:
            case Declaration(ephemeral=True) | ModuleCall():
                pending.append(address)
            case Local() if any(map(is_ephemeral_source, draft.references)):
                pending.append(address)
            case Local():
                for reference in draft.references:
                    readers.setdefault(address_of(reference), []).append(address)
    reached: set[Address] = set()
    while pending:
        reached.add(address := pending.pop())
        pending += readers.pop(address, ())
    return reached


def is_ephemeral_source(reference: Reference) -> bool:
    root = reference.root
    return root == "ephemeral" or (root in PROGRAM_NAMES and reference.names[1:2] == ("applying",))


def _reads_ephemeral(expression: Expression, ephemeral: set[Address], *, through_each: bool = False) -> bool:
    return any(
        is_ephemeral_source(reference)
        or (through_each and reference.root == "each")
        or address_of(reference) in ephemeral
        for reference in references(expression)
    )


def _trim(definition: Definition, ephemeral: set[Address]) -> Definition:
    """The definition without the arguments that no ephemeral value can reach, which are most of a module's
    text.
    """
    if not isinstance(definition, Resource):
        return definition
    through_each = definition.for_each is not None and _reads_ephemeral(definition.for_each, ephemeral)
    reached = (
        argument
        for argument in definition.arguments
        if _reads_ephemeral(argument.expression, ephemeral, through_each=through_each)
    )
    return replace(definition, arguments=tuple(reached))
