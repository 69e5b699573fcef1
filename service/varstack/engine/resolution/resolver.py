"""Resolving a module's variables from stored assignments and a request's inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, SourceKind
from varstack.engine.module.module import Module
from varstack.engine.resolution.addressing import with_sources
from varstack.engine.resolution.derivation import Deriver
from varstack.engine.resolution.graph_walk import Walker
from varstack.engine.resolution.inputs import Assignment, Inputs, Options, Stored
from varstack.engine.resolution.precedence import sort_by_variable
from varstack.engine.resolution.report import Derivation, Resolution, ResolvedVariable, ReusableWork
from varstack.engine.resolution.request import read_request
from varstack.engine.resolution.sources import walk_tree
from varstack.engine.resolution.undeclared import report_undeclared
from varstack.engine.resolution.unknown_pass import defer_default_errors, standing_faults
from varstack.engine.resolution.variables import resolve_unassigned, resolve_variable

Variables = Mapping[str, ResolvedVariable]
Assignments = Mapping[str, list[Assignment]]
Derivations = Mapping[str, Derivation]


def resolve(
    module: Module, stored: Stored, inputs: Inputs, options: Options, baseline: Resolution | None = None
) -> Resolution:
    """Every variable's value, and all problems at once. Bad input gives diagnostics, never an exception.

    `baseline` is an earlier resolution, which only saves work: a variable whose assignments are the very
    same keeps its ResolvedVariable. One of another module or other options is ignored.
    """
    budget = Budget(options.limits)
    budget.steps_left -= options.steps_spent
    request = read_request(inputs, budget)
    assignments, undeclared = sort_by_variable(stored, request, module.variables)
    earlier = baseline and baseline.reusable
    if earlier and not (earlier.module is module and _alike(earlier.options, options)):
        earlier = None
    derived: Derivations = {}
    intermediates: Variables = {}
    if stored.scope:
        deriver = Deriver(module, assignments, undeclared, stored.scope, options, budget)
        derived = deriver.derive(earlier.derivations if earlier else {})
        intermediates = {name: derived[name].variable for name in derived if name not in module.variables}
        if part := options.part:
            assignments = {name: given for name, given in assignments.items() if name in part.variables}
    if baseline and earlier:
        walker, work = _update(baseline.variables, earlier, options, assignments, derived, budget)
    else:
        walker, work = _begin(module, options, assignments, derived, budget)
    variables, state, graph = walker.variables, work.walked, work.walked.graph
    diagnostics = request.problems
    if undeclared:
        diagnostics += report_undeclared(undeclared, module.variables, options.module_name, budget)
    for variable in intermediates.values():
        diagnostics += variable.diagnostics
    for name in sorted(work.troubled, key=graph.positions.__getitem__):
        diagnostics += variables[name].diagnostics
    problems: list[Diagnostic] = []
    if state.findings or state.cut_short:
        state = defer_default_errors(walker, state)
        problems = with_sources(state.diagnostics(), variables)
    if options.preview:
        problems = [
            *_with_standing_faults(problems, standing_faults(module, graph, options)),
            *graph.warnings,
        ]
    diagnostics += (*graph.errors, *problems, *graph.notes)
    spent = budget.is_spent
    return Resolution(
        variables,
        work.assigned,
        tuple(
            [
                unused
                for unused in undeclared
                if unused.source.kind is SourceKind.SET and unused.name not in derived
            ]
        ),
        tuple(_with_one_limit(diagnostics) if spent else diagnostics),
        state.locals,
        state.outputs,
        None if spent else work,
        budget.effort + walker.children_budget.effort,
        intermediates,
    )


def _alike(one: Options, other: Options) -> bool:
    """Whether two sets of options give the same values.

    The workspace may differ, as no variable's value reads it.
    """
    return one is other or one == other or replace(one, workspace=other.workspace) == other


def _begin(
    module: Module, options: Options, assignments: Assignments, derived: Derivations, budget: Budget
) -> tuple[Walker, ReusableWork]:
    variables = {
        name: derived[name].variable
        if name in derived
        else resolve_variable(declaration, assignments[name], None, options, budget)
        if name in assignments
        else resolve_unassigned(declaration, options)
        for name, declaration in module.variables.items()
        if options.part is None or name in options.part.variables
    }
    assigned = frozenset([name for name in assignments if variables[name].is_assigned])
    troubled = frozenset([name for name, variable in variables.items() if variable.diagnostics])
    walker = Walker(module, variables, options, budget)
    return walker, ReusableWork(module, options, assignments, assigned, troubled, walk_tree(walker), derived)


def _update(
    before: Variables,
    earlier: ReusableWork,
    options: Options,
    assignments: Assignments,
    derived: Derivations,
    budget: Budget,
) -> tuple[Walker, ReusableWork]:
    module, had = earlier.module, earlier.assignments
    changed = [name for name, now in assignments.items() if now != had.get(name)]
    changed += [name for name in had if name not in assignments]
    if derived:
        renewed = [name for name in derived if name in before and derived[name].variable is not before[name]]
        changed = list(dict.fromkeys([*changed, *renewed]))
    walks_all = module.reads_clock(preview=options.preview) or options.workspace != earlier.options.workspace
    if not changed and not walks_all:
        work = replace(earlier, derivations=derived) if derived else earlier
        return Walker(module, before, options, budget), work
    variables = dict(before)
    for name in changed:
        given = assignments.get(name, ())
        variables[name] = (
            derived[name].variable
            if name in derived
            else resolve_variable(module.variables[name], given, before[name], options, budget)
        )
    assigned = earlier.assigned.difference(changed).union(
        [name for name in changed if variables[name].is_assigned]
    )
    troubled = frozenset([name for name in (*earlier.troubled, *changed) if variables[name].diagnostics])
    walker = Walker(module, variables, options, budget)
    walked = walk_tree(walker) if walks_all else walk_tree(walker, earlier.walked, changed)
    return walker, ReusableWork(module, options, assignments, assigned, troubled, walked, derived)


def _with_standing_faults(diagnostics: list[Diagnostic], standing: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics, with the standing ones added for places that have none yet."""
    told = {(diagnostic.severity, diagnostic.range) for diagnostic in diagnostics}
    return diagnostics + [
        diagnostic for diagnostic in standing if (diagnostic.severity, diagnostic.range) not in told
    ]


def _with_one_limit(diagnostics: Iterable[Diagnostic]) -> Iterable[Diagnostic]:
    """The diagnostics with only the first passed limit.

    Once the budget is spent, all later work fails for that same reason. The first failure is enough.
    """
    first: dict[str | Diagnostic, Diagnostic] = {}
    for diagnostic in diagnostics:
        first.setdefault(
            diagnostic.summary if diagnostic.code == DiagnosticCode.LIMIT_EXCEEDED else diagnostic, diagnostic
        )
    return first.values()
