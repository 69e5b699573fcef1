"""One folder's configuration, read without regard to what calls it or what it calls."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from weakref import WeakValueDictionary

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.functions.patterns import ModulePatterns
from varstack.engine.limits import Limits
from varstack.engine.module.calls import read_call
from varstack.engine.module.constants import too_deep
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import (
    CallArgument,
    Local,
    ModuleCall,
    Output,
    Resource,
    expressions_of,
)
from varstack.engine.module.drafts import DraftDefinition, references_of
from varstack.engine.module.files import Address, Configuration, read_configuration, spell
from varstack.engine.module.members import Member, find_members, is_ephemeral_source
from varstack.engine.module.outputs import read_check, read_output
from varstack.engine.module.reader import Reader
from varstack.engine.module.references import root_values
from varstack.engine.module.resources import read_resource
from varstack.engine.module.variables import read_variable
from varstack.engine.syntax.tree import StringLiteral
from varstack.engine.syntax.walking import walk
from varstack.engine.values.value import Value

_STEPS_PER_DEFINITION = 25
_PATTERN_FUNCTIONS = frozenset({"regex", "regexall", "replace"})


@dataclass(frozen=True, slots=True, eq=False, repr=False, weakref_slot=True)
class Folder:
    """One folder's configuration.

    Immutable. Its ranges name `files` without the folder, so that it fits wherever it is called from.

    With `errors` it can't be used. `arguments` are those of each call, by the variable's name. `names`
    are the roots of references to resources. `patterns` keeps the regular expressions that the folder
    spells out, once they are compiled. `steps` is what reading it took.
    """

    files: frozenset[str]
    errors: tuple[Diagnostic, ...]
    members: Mapping[Address, Member]
    variables: Mapping[str, Declaration]
    outputs: Mapping[str, Output]
    calls: Mapping[str, ModuleCall]
    arguments: Mapping[str, Mapping[str, CallArgument]]
    names: Mapping[str, Value]
    patterns: ModulePatterns | None
    has_ephemeral_source: bool
    steps: int


# A child stays only as long as some module that calls it does, so this holds nothing of its own.
_CHILDREN: WeakValueDictionary[tuple[bytes, Dialect, Limits], Folder] = WeakValueDictionary()


def read_child(files: Mapping[str, bytes], dialect: Dialect, limits: Limits) -> Folder:
    """As `read_folder`, but one with the same files is read once, however many roots call it."""
    digest = hashlib.sha256()
    for name, data in files.items():
        digest.update(b"%d %d %s" % (len(name), len(data), name.encode()))
        digest.update(data)
    key = (digest.digest(), dialect, limits)
    return _CHILDREN.get(key) or _CHILDREN.setdefault(key, read_folder(files, dialect, limits))


def read_folder(files: Mapping[str, bytes], dialect: Dialect, limits: Limits) -> Folder:
    """Read one folder's configuration files, given by name. Raises LimitError."""
    reader = Reader(limits, dialect)
    configuration, whole = read_configuration(files, reader)
    reader.budget.charge_steps(
        _STEPS_PER_DEFINITION * (len(configuration.blocks) + len(configuration.locals))
    )
    try:
        drafts = _read_drafts(configuration, reader, dialect)
    except RecursionError:
        raise too_deep(limits) from None
    # What a file that could not be parsed declares would seem to be missing.
    members = find_members(drafts, reader) if whole else {}
    definitions = [member.definition for member in members.values()]
    variables = {
        definition.name: definition for definition in definitions if isinstance(definition, Declaration)
    }
    calls = {definition.name: definition for definition in definitions if isinstance(definition, ModuleCall)}
    arguments: dict[str, dict[str, CallArgument]] = {name: {} for name in calls}
    for address, member in members.items():
        if isinstance(member.definition, CallArgument):
            arguments[address[1]][address[2]] = member.definition
    return Folder(
        frozenset(files),
        tuple(reader.errors),
        members,
        variables,
        {definition.name: definition for definition in definitions if isinstance(definition, Output)},
        calls,
        arguments,
        root_values(drafts),
        _patterns(members),
        any(declaration.ephemeral for declaration in variables.values())
        or any(is_ephemeral_source(reference) for draft in drafts.values() for reference in draft.references),
        limits.evaluation_steps - reader.budget.steps_left,
    )


def _read_drafts(
    configuration: Configuration, reader: Reader, dialect: Dialect
) -> dict[Address, DraftDefinition]:
    """Read every definition: variables first and locals next, each in the order written."""
    drafts: dict[Address, DraftDefinition] = {}
    for address, blocks in configuration.blocks.items():
        if address[0] == "var":
            declaration = read_variable(blocks, reader)
            drafts[address] = DraftDefinition(declaration, references_of(declaration))
    for name, attribute in configuration.locals.items():
        local = Local(name, attribute.expression, attribute.name_range)
        drafts["local", name] = DraftDefinition(local, references_of(local))
    for address, blocks in configuration.blocks.items():
        if address[0] == "output":
            drafts |= read_output(blocks, reader)
        elif address[0] == "module":
            drafts |= read_call(blocks, reader, dialect)
        elif address[0] == "check":
            drafts[address], source = read_check(blocks[0], reader)
            if source:
                own = ("data", *source.labels)
                drafts.setdefault(own, DraftDefinition(Resource(spell(own), source.header_range), ()))
        elif address[0] != "var":
            drafts[address] = read_resource(address, blocks, reader)
    return drafts


def _patterns(members: Mapping[Address, Member]) -> ModulePatterns | None:
    if all(member.functions.isdisjoint(_PATTERN_FUNCTIONS) for member in members.values()):
        return None
    expressions = (
        expression for member in members.values() for expression in expressions_of(member.definition)
    )
    return ModulePatterns(
        part.value
        for expression in expressions
        for part in walk(expression)
        if isinstance(part, StringLiteral)
    )
