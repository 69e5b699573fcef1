"""Walking a module again with some of its variables unknown, to tell what a fault is due to."""

from collections.abc import Collection, Iterable
from weakref import WeakKeyDictionary

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.graph import Graph
from varstack.engine.module.module import Module
from varstack.engine.resolution.addressing import with_sources
from varstack.engine.resolution.graph_state import GraphState
from varstack.engine.resolution.graph_walk import Walker
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import Resolution
from varstack.engine.resolution.variables import is_left_out

_STANDING: WeakKeyDictionary[Graph, tuple[Diagnostic, ...]] = WeakKeyDictionary()


def standing_faults(module: Module, graph: Graph, options: Options) -> tuple[Diagnostic, ...]:
    """What goes wrong in the pass that Terraform makes before it plans, with every variable unknown.

    It finds faults that the values hide, such as two results of unlike types of which one fails to evaluate,
    or a wrong argument of a call that has no instance. No value affects it, so it is made once for a graph.
    """
    if (faults := _STANDING.get(graph)) is None:
        blind = Options(preview=True, limits=options.limits, workspace=None)
        diagnostics = (
            Walker(module, {}, blind, Budget(options.limits), validating=True).walk_all(graph).diagnostics()
        )
        faults = tuple(filter(_stands, diagnostics))
        if not module.preview_reads_clock:
            _STANDING[graph] = faults
    return faults


def _stands(diagnostic: Diagnostic) -> bool:
    """Whether the diagnostic holds whatever the values are.

    Terraform warns of a deprecated variable's argument here, even one that will turn out null.
    """
    if diagnostic.code is DiagnosticCode.DEPRECATED:
        return True
    return diagnostic.is_error and diagnostic.code is not DiagnosticCode.LIMIT_EXCEEDED


def defer_default_errors(walker: Walker, state: GraphState) -> GraphState:
    """The state, made again if a fault may be due to the default of a variable that the mode leaves out.

    The pipeline may yet give Terraform such a variable, so what depends on it is deferred and not failed.
    """
    if all(
        diagnostic.severity is Severity.INFO
        for diagnostics in state.findings.values()
        for diagnostic in diagnostics
    ):
        return state
    undecided = {
        name
        for name, variable in walker.variables.items()
        if is_left_out(variable.declaration, walker.options.ephemeral)
        and not variable.is_assigned
        and variable.value.is_known
    }
    return walker.walk_changes(state, undecided, as_unknown=True) if undecided else state


def with_unknown(
    diagnostics: Iterable[Diagnostic], resolution: Resolution, names: Collection[str]
) -> list[Diagnostic]:
    """The diagnostics, with those of the rules as they are if the named variables are unknown."""
    work, variables = resolution.reusable, resolution.variables
    if work is None or not work.walked.findings:
        return list(diagnostics)
    walker = Walker(work.module, variables, work.options, Budget(work.options.limits))
    blind = walker.walk_changes(work.walked, names, as_unknown=True)
    outdated = set(with_sources(work.walked.diagnostics(), variables))
    return [
        *(diagnostic for diagnostic in diagnostics if diagnostic not in outdated),
        *with_sources(blind.diagnostics(), variables),
    ]
