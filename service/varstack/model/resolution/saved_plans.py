"""Judging for the apply of a saved plan (`ephemeral=only`), which has fixed every other variable."""

from collections.abc import Iterable

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.resolution.graph_walk import judge_changes
from varstack.engine.resolution.report import Resolution


def concerning_ephemerals(
    diagnostics: Iterable[Diagnostic], resolution: Resolution
) -> tuple[Diagnostic, ...]:
    """Those about ephemeral variables, and the errors about no declared one, such as a broken file.

    The plan's values may not be today's, so a validation that reads another variable is deferred.
    """
    ephemeral = {name for name, found in resolution.variables.items() if found.declaration.ephemeral}
    fixed = resolution.variables.keys() - ephemeral
    if (workings := resolution.workings) and workings.judgement.findings:
        module, options, judged = workings.module, workings.options, workings.judgement
        blind = judge_changes(
            module, resolution.variables, options, Budget(options.limits), judged, fixed, as_unknown=True
        )
        outdated = set(judged.diagnostics())
        diagnostics = [*(each for each in diagnostics if each not in outdated), *blind.diagnostics()]
    return tuple(
        each
        for each in dict.fromkeys(diagnostics)
        if each.variable in ephemeral or (each.is_error and each.variable not in fixed)
    )
