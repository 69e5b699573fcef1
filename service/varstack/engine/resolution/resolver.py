"""Resolving a module's variables from stored assignments and a request's inputs."""

from collections.abc import Iterable, Mapping

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, SourceKind
from varstack.engine.module.module import Module
from varstack.engine.resolution.graph_walk import judge_all, judge_changes
from varstack.engine.resolution.inputs import Assignment, Inputs, Options, Stored
from varstack.engine.resolution.precedence import sort_by_variable
from varstack.engine.resolution.report import Resolution, ResolvedVariable, Workings
from varstack.engine.resolution.request import read_request
from varstack.engine.resolution.undeclared import report_undeclared
from varstack.engine.resolution.unknown_pass import excuse_defaults, find_standing_errors
from varstack.engine.resolution.variables import resolve_unassigned, resolve_variable

Variables = Mapping[str, ResolvedVariable]
Assignments = Mapping[str, list[Assignment]]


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
    earlier = baseline and baseline.workings
    if baseline and earlier and earlier.module is module and earlier.options == options:
        variables, workings = _update(baseline.variables, earlier, assignments, budget)
    else:
        variables, workings = _begin(module, options, assignments, budget)
    diagnostics = request.problems
    if undeclared:
        diagnostics += report_undeclared(undeclared, module.variables, options.module_name, budget)
    for name in sorted(workings.troubled, key=module.positions.__getitem__):
        diagnostics += variables[name].diagnostics
    judgement = workings.judgement
    if judgement.findings or workings.standing_errors:
        judgement = excuse_defaults(variables, workings, budget)
        diagnostics += _with_standing_errors(judgement.diagnostics(), workings.standing_errors)
    spent = budget.is_spent
    return Resolution(
        variables,
        workings.assigned,
        tuple([each for each in undeclared if each.source.kind is SourceKind.SET]),
        tuple(_with_one_limit(diagnostics) if spent else diagnostics),
        judgement.shown_locals,
        judgement.outputs,
        None if spent else workings,
        budget.effort,
    )


def _begin(
    module: Module, options: Options, assignments: Assignments, budget: Budget
) -> tuple[Variables, Workings]:
    variables = {
        name: resolve_variable(declaration, assignments[name], None, options, budget)
        if name in assignments
        else resolve_unassigned(declaration, options)
        for name, declaration in module.variables.items()
    }
    assigned = frozenset([name for name in assignments if variables[name].is_assigned])
    troubled = frozenset([name for name, variable in variables.items() if variable.diagnostics])
    judgement = judge_all(module, variables, options, budget)
    standing = find_standing_errors(module, variables, options, budget, judgement) if options.preview else ()
    return variables, Workings(module, options, assignments, assigned, troubled, judgement, standing)


def _update(
    before: Variables, earlier: Workings, assignments: Assignments, budget: Budget
) -> tuple[Variables, Workings]:
    module, options, had = earlier.module, earlier.options, earlier.assignments
    changed = [name for name, now in assignments.items() if now != had.get(name)]
    changed += [name for name in had if name not in assignments]
    reads_clock = module.reads_clock(preview=options.preview)
    if not changed and not reads_clock:
        return before, earlier
    variables = dict(before)
    for name in changed:
        given = assignments.get(name, ())
        variables[name] = resolve_variable(module.variables[name], given, before[name], options, budget)
    assigned = earlier.assigned.difference(changed).union(
        [name for name in changed if variables[name].is_assigned]
    )
    troubled = frozenset([name for name in (*earlier.troubled, *changed) if variables[name].diagnostics])
    if reads_clock:
        judgement = judge_all(module, variables, options, budget)
    else:
        judgement = judge_changes(module, variables, options, budget, earlier.judgement, changed)
    return variables, Workings(
        module, options, assignments, assigned, troubled, judgement, earlier.standing_errors
    )


def _with_standing_errors(found: list[Diagnostic], standing: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Each place's error once, and in the words of the pass that had the values."""
    places = {each.range for each in found if each.is_error}
    return found + [each for each in standing if each.range not in places]


def _with_one_limit(diagnostics: Iterable[Diagnostic]) -> Iterable[Diagnostic]:
    """Once the budget is spent, all later work fails for that same reason. The first failure is enough."""
    first: dict[str | Diagnostic, Diagnostic] = {}
    for each in diagnostics:
        first.setdefault(each.summary if each.code == DiagnosticCode.LIMIT_EXCEEDED else each, each)
    return first.values()
