"""A report as `/status` sees it, where what the pipeline supplies is no error."""

import msgspec

from varstack.engine.diagnostics import Severity, SourceKind
from varstack.model.environments.inheritance import lineage
from varstack.model.environments.supplied import supplied_globs
from varstack.model.names import matches
from varstack.model.resolution.request import ResolveRequest
from varstack.operations.context import RequestContext
from varstack.operations.resolution import answers
from varstack.operations.resolution.statuses import Statuses
from varstack.operations.views.reports import Report


def judged_report(
    context: RequestContext, environment: str, module: str, version: str | None, revision: int | None
) -> tuple[Report, set[str]]:
    """With the variables that have no stored value because they are left to the pipeline."""
    report = answers.report(context, ResolveRequest(environment, module, version, revision))
    snapshot = context.snapshot_at(revision)
    globs = supplied_globs(snapshot.environments(lineage(snapshot, environment)).values(), module)
    supplied = {
        name
        for name, found in report.variables.items()
        if matches(globs, name) and not (found.source and found.source.kind is SourceKind.SET)
    }
    if not supplied:
        return report, supplied
    if version is None and revision is None:
        diagnostics = Statuses(context).of(snapshot.require_environment(environment), module).diagnostics
    else:
        diagnostics = [
            found
            for found in report.diagnostics
            if supplied.isdisjoint((found.variable, *(found.inputs or ())))
        ]
    valid = all(found.severity is not Severity.ERROR for found in diagnostics)
    return msgspec.structs.replace(report, diagnostics=diagnostics, valid=valid), supplied
