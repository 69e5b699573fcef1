"""Judging a module again with some of its variables unknown, to tell what a fault is due to."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.module import Module
from varstack.engine.resolution.graph_walk import judge_changes
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import Judgement, ResolvedVariable, Workings
from varstack.engine.resolution.variables import is_left_out


def find_standing_errors(
    module: Module,
    variables: Mapping[str, ResolvedVariable],
    options: Options,
    budget: Budget,
    judgement: Judgement,
) -> tuple[Diagnostic, ...]:
    """The errors of a pass with every variable unknown, which Terraform makes before it plans.

    It finds faults that the values hide, such as two results of unlike types of which one fails to evaluate.
    """
    # A copy of what is left, so that this pass alone cannot make a module run out.
    blind = judge_changes(module, variables, options, copy(budget), judgement, variables, as_unknown=True)
    errors = (
        each for each in blind.diagnostics() if each.is_error and each.code != DiagnosticCode.LIMIT_EXCEEDED
    )
    return tuple(replace(each, source=None) for each in errors)


def excuse_defaults(
    variables: Mapping[str, ResolvedVariable], workings: Workings, budget: Budget
) -> Judgement:
    """The judgement, made again if a fault may be due to the default of a variable that the mode leaves out.

    The pipeline may yet give Terraform such a variable, so what depends on it is deferred and not failed.
    """
    module, options, judgement = workings.module, workings.options, workings.judgement
    if all(each.severity is Severity.INFO for found in judgement.findings.values() for each in found):
        return judgement
    undecided = {
        name
        for name in judgement.variables.keys() - workings.assigned
        if is_left_out(module.variables[name], options.ephemeral) and variables[name].value.is_known
    }
    return judge_changes(module, variables, options, budget, judgement, undecided, as_unknown=True)
