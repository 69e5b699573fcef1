"""Judging for the apply of a saved plan (`ephemeral=only`), which has fixed every other variable."""

from collections.abc import Iterable

from varstack.engine.diagnostics import Diagnostic
from varstack.engine.resolution.report import Resolution
from varstack.engine.resolution.unknown_pass import with_unknown


def concerning_ephemerals(
    diagnostics: Iterable[Diagnostic], resolution: Resolution
) -> tuple[Diagnostic, ...]:
    """Those about ephemeral variables, and the errors about no declared one, such as a broken file.

    The plan's values may not be today's, so a validation that reads another variable is deferred.
    """
    ephemeral = {name for name, found in resolution.variables.items() if found.declaration.ephemeral}
    fixed = resolution.variables.keys() - ephemeral
    return tuple(
        each
        for each in dict.fromkeys(with_unknown(diagnostics, resolution, fixed))
        if each.variable in ephemeral or (each.is_error and each.variable not in fixed)
    )
