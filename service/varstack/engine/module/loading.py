"""Loading a module from a bundle's files."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.view import BundleView
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.limits import Limits
from varstack.engine.module.call_tree import CallTree, configuration_of, follow_calls
from varstack.engine.module.folder import read_folder
from varstack.engine.module.graph import Graph, Need, Node
from varstack.engine.module.linking import link
from varstack.engine.module.lints import lint, unknown_functions
from varstack.engine.module.module import ChosenSources, Module
from varstack.engine.module.static_module import StaticModule

_MOST_ERRORS = 1000
_KEPT_GRAPHS = 8


def load_module(
    files: Mapping[str, bytes], limits: Limits, *, path: str = "", dialect: Dialect = Dialect.TERRAFORM
) -> Module:
    """Load the root in the folder `path` of a bundle, with its children.

    Raises DiagnosticError with up to 1,000 errors, or LimitError. A wrong reference or a cycle refuses
    the module if a rule meets it. Elsewhere it is a warning here, and an error in a preview.
    """
    view = BundleView(files, path, dialect)
    root = StaticModule(read_folder(configuration_of(view, "."), dialect, limits))
    graph = link(follow_calls(root, view, limits, {}), dialect, {})
    met = _errors_of(node for node in graph.nodes if node.need in (Need.ROOT_RULE, Need.CHILD_RULE))
    if errors := [*root.folder.errors, *graph.errors, *met]:
        raise DiagnosticError(*sorted(errors, key=_place)[:_MOST_ERRORS])
    variables = root.folder.variables
    warnings = [replace(error, severity=Severity.WARNING) for error in _errors_of(graph.nodes)]
    warnings += unknown_functions((root, *graph.children.values()), dialect)
    called = frozenset[str]().union(*graph.functions.values())
    by_rules = graph.functions[Need.ROOT_RULE] | graph.functions[Need.CHILD_RULE]
    reads_files = graph.sources or any(name.startswith(("file", "template")) for name in called)
    kept = view if reads_files else BundleView({}, path, dialect)
    return Module(
        variables,
        (*warnings, *graph.warnings, *graph.notes, *lint(variables.values())),
        graph,
        _relinker(root, graph, kept, limits),
        kept,
        dialect,
        reads_workspace=graph.reads_workspace or bool(graph.sources),
        rules_read_clock=_reads_clock(by_rules, graph, files),
        preview_reads_clock=_reads_clock(called, graph, files),
        loading_steps=root.folder.steps,
        outputs=root.folder.outputs,
    )


def _without_children(root: StaticModule, dialect: Dialect) -> Graph:
    return link(CallTree({root: {}}), dialect, None)


def _relinker(
    root: StaticModule, graph: Graph, view: BundleView, limits: Limits
) -> Callable[[ChosenSources | None], Graph]:
    @lru_cache(_KEPT_GRAPHS)
    def relink(chosen: ChosenSources | None) -> Graph:
        if chosen is None:
            return _without_children(root, view.dialect) if root.folder.calls else graph
        folders = dict(chosen)
        return link(follow_calls(root, view, limits, folders), view.dialect, folders) if chosen else graph

    return relink


def _errors_of(nodes: Iterable[Node]) -> list[Diagnostic]:
    """The nodes' errors, each once, though every member of a cycle has that cycle's."""
    return list(dict.fromkeys(error for node in nodes for error in node.errors))


def _place(diagnostic: Diagnostic) -> tuple[str, int, int]:
    where = diagnostic.range
    return (where.file, where.line, where.column) if where else ("", 0, 0)


def _reads_clock(called: frozenset[str], graph: Graph, files: Mapping[str, bytes]) -> bool:
    """Whether anything may call `plantimestamp()`, as a template or a computed child may."""
    if "plantimestamp" in called:
        return True
    unseen = bool(graph.sources) or any(name.startswith("template") for name in called)
    return unseen and any(b"plantimestamp" in data for data in files.values())
