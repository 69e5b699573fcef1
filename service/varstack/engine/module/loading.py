"""A bundle's files to a module."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.view import BundleView
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.functions.patterns import ModulePatterns
from varstack.engine.limits import Limits
from varstack.engine.module.constants import too_deep
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import Local, Resource, expressions_of
from varstack.engine.module.drafts import Draft, references_of
from varstack.engine.module.files import Address, Configuration, read_configuration, spell
from varstack.engine.module.linking import link
from varstack.engine.module.lints import lint
from varstack.engine.module.module import Module, Node
from varstack.engine.module.outputs import read_check, read_output
from varstack.engine.module.reader import Reader
from varstack.engine.module.references import root_values
from varstack.engine.module.resources import read_resource
from varstack.engine.module.variables import read_variable
from varstack.engine.syntax.tree import Call, Expression, StringLiteral
from varstack.engine.syntax.walking import walk

_MOST_ERRORS = 1000
_STEPS_PER_DEFINITION = 25
_PATTERN_FUNCTIONS = frozenset({"regex", "regexall", "replace"})


def load_module(
    files: Mapping[str, bytes], limits: Limits, *, path: str = "", dialect: Dialect = Dialect.TERRAFORM
) -> Module:
    """Load a bundle, given by POSIX path. Raises DiagnosticError with up to 1,000 errors, or LimitError.

    A wrong reference or a cycle refuses the module if a variable's validation meets it. Elsewhere it is
    a warning here, and an error in a preview.
    """
    reader, view = Reader(limits), BundleView(files, path, dialect)
    configuration, whole = read_configuration(view.configuration("."), reader)
    reader.budget.charge_steps(
        _STEPS_PER_DEFINITION * (len(configuration.blocks) + len(configuration.locals))
    )
    try:
        drafts = _read_drafts(configuration, reader)
    except RecursionError:
        raise too_deep(limits) from None
    # What a file that could not be parsed declares would seem to be missing.
    nodes = link(drafts, reader) if whole else ()
    if errors := reader.errors + _errors_of(node for node in nodes if not node.preview_only):
        raise DiagnosticError(*sorted(errors, key=_place)[:_MOST_ERRORS])
    variables = {
        each.name: each for draft in drafts.values() if isinstance(each := draft.definition, Declaration)
    }
    warnings = [replace(error, severity=Severity.WARNING) for error in _errors_of(nodes)]
    called = _called_in(nodes)
    literals = (part.value for part in _parts_of(nodes) if isinstance(part, StringLiteral))
    return Module(
        variables,
        (*warnings, *lint(variables.values())),
        nodes,
        {
            node.definition.name: at
            for at, node in enumerate(nodes)
            if isinstance(node.definition, Declaration)
        },
        root_values(drafts),
        view if any(name.startswith(("file", "template")) for name in called) else {},
        ModulePatterns(literals) if called & _PATTERN_FUNCTIONS else None,
        rules_read_clock=_reads_clock(_called_in(node for node in nodes if not node.preview_only), files),
        preview_reads_clock=_reads_clock(called, files),
        dialect=dialect,
        loading_steps=limits.evaluation_steps - reader.budget.steps_left,
    )


def _read_drafts(configuration: Configuration, reader: Reader) -> dict[Address, Draft]:
    """Variables first and locals next, each in the order written."""
    drafts: dict[Address, Draft] = {}
    for address, blocks in configuration.blocks.items():
        if address[0] == "var":
            declaration = read_variable(blocks, reader)
            drafts[address] = Draft(declaration, references_of(declaration))
    for name, attribute in configuration.locals.items():
        local = Local(name, attribute.expression, attribute.name_range)
        drafts["local", name] = Draft(local, references_of(local))
    for address, blocks in configuration.blocks.items():
        if address[0] == "output":
            drafts[address] = read_output(blocks, reader)
        elif address[0] == "check":
            drafts[address], source = read_check(blocks[0], reader)
            if source:
                own = ("data", *source.labels)
                drafts.setdefault(own, Draft(Resource(spell(own), source.header_range), ()))
        elif address[0] != "var":
            drafts[address] = read_resource(address, blocks, reader)
    return drafts


def _errors_of(nodes: Iterable[Node]) -> list[Diagnostic]:
    """Each once, though every member of a cycle has its error."""
    return list(dict.fromkeys(error for node in nodes for error in node.errors))


def _place(diagnostic: Diagnostic) -> tuple[str, int, int]:
    where = diagnostic.range
    return (where.file, where.line, where.column) if where else ("", 0, 0)


def _parts_of(nodes: Iterable[Node]) -> Iterator[Expression]:
    return (part for node in nodes for each in expressions_of(node.definition) for part in walk(each))


def _called_in(nodes: Iterable[Node]) -> set[str]:
    return {part.name.removeprefix("core::") for part in _parts_of(nodes) if isinstance(part, Call)}


def _reads_clock(called: set[str], files: Mapping[str, bytes]) -> bool:
    if "plantimestamp" in called:
        return True
    return any(name.startswith("template") for name in called) and any(
        b"plantimestamp" in data for data in files.values()
    )
