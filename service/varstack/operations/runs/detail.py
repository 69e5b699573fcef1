"""One run in full: the values that it used, and the revisions that had altered them."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

import msgspec

from varstack.engine.resolution.inputs import EphemeralMode, Options
from varstack.model.access.grants import Permission
from varstack.model.refusals import Code, RefusalError
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.resolved_module import ValidationResult
from varstack.model.runs.run import Run
from varstack.operations.context import RequestContext
from varstack.operations.resolution.affected import Comparison
from varstack.operations.resolution.stored import load_stored_answer
from varstack.operations.runs.links import links_of
from varstack.operations.runs.reading import require_run
from varstack.operations.views.diagnostics import SourceView
from varstack.operations.views.reports import VariableReport, report_view
from varstack.operations.views.runs import RunChange, RunDetail, RunVariable, run_view
from varstack.operations.views.values import Redactor, SourcedValue
from varstack.store.read_log.search import Fetch
from varstack.store.runs.inputs import read_inputs
from varstack.store.runs.revisions import provenance_of, revisions_touching
from varstack.store.runs.search import last_applies
from varstack.store.state.history import ancestors_ever

MOST_REVISIONS = 100


def get_run_detail(context: RequestContext, run_id: str) -> RunDetail:
    run = require_run(context, run_id, Permission.REPORT)
    input_values = read_inputs(context.store, [run]).get(run.id, {})
    fields = msgspec.structs.asdict(run_view(run, input_values, datetime.now(UTC)))
    fields |= links_of(context, run)._asdict()
    try:
        result = stored_result(context, run)
    except RefusalError as refusal:
        if refusal.code not in (Code.REVISION_NOT_FOUND, Code.NOT_APPLIED):
            raise
        return RunDetail(**fields, variables=None, changes=[], unavailable=refusal.detail)
    variables = _with_provenance(context, variable_reports(context, run, result, input_values))
    changes, truncated = _changes(context, run, [*variables, *result.resolution.intermediates])
    return RunDetail(**fields, variables=variables, changes=changes, changes_truncated=truncated)


def stored_result(context: RequestContext, run: Run) -> ValidationResult:
    """The run's module, resolved from the stored values of its revision. Refuses if those weren't used."""
    values = run.values
    if values.revision is None:
        detail = f"The run {run.id} applied a saved plan that is not on record, so its values are not known."
        raise RefusalError(Code.NOT_APPLIED, detail)
    if values.fingerprint is None:
        detail = f"The run {run.id} used a checkout's module or values, which the service doesn't have."
        raise RefusalError(Code.NOT_APPLIED, detail)
    request = ResolveRequest(run.environment, run.module, values.version, values.revision)
    return load_stored_answer(context, request, Options(limits=context.limits)).resolved_module.result


def variable_reports(
    context: RequestContext, run: Run, result: ValidationResult, input_values: Mapping[str, str]
) -> dict[str, VariableReport]:
    """Each variable, redacted as in a report, with the pipeline's inputs laid over the stored values."""
    reports = report_view(result, Redactor(context.limits), EphemeralMode.OMIT).variables
    for name in run.values.inputs.keys() & reports.keys():
        stored, shown_fields = reports[name], SourcedValue.__struct_fields__
        is_secret, text = stored.sensitive or stored.ephemeral, input_values.get(name)
        beaten = SourcedValue(**{field: getattr(stored, field) for field in shown_fields})
        reports[name] = msgspec.structs.replace(
            stored,
            value=msgspec.UNSET if is_secret or text is None else msgspec.Raw(text.encode()),
            redacted=is_secret,
            known=False if text is None and not is_secret else msgspec.UNSET,
            too_large=False,
            source=SourceView(run.values.inputs[name]),
            overridden=[beaten, *stored.overridden] if stored.source else [],
            keys=None,
        )
    for name, variable in result.resolution.variables.items():
        read = {other.declaration.name for other in variable.upstream.variables}
        if name not in run.values.inputs and not (
            reports[name].redacted or read.isdisjoint(run.values.inputs)
        ):
            # It was computed from the pipeline's input, which is not kept.
            reports[name] = msgspec.structs.replace(
                reports[name], value=msgspec.UNSET, known=False, keys=None
            )
    return reports


def _with_provenance(
    context: RequestContext, reports: Mapping[str, VariableReport]
) -> dict[str, RunVariable]:
    revisions = {name: report.source.revision or 0 for name, report in reports.items() if report.source}
    provenance = provenance_of(context.store.database, set(revisions.values()))
    variables = {}
    for name, report in reports.items():
        origin = provenance.get(revisions.get(name, 0))
        approvers, commit = (origin.approvers, origin.commit) if origin else ((), None)
        variables[name] = RunVariable(**msgspec.structs.asdict(report), approvers=approvers, commit=commit)
    return variables


def _changes(context: RequestContext, run: Run, variables: list[str]) -> tuple[list[RunChange], bool]:
    """The revisions that altered the run's values since the apply before, and whether some were left out."""
    database, just_before = context.store.database, run.started_at - timedelta(microseconds=1)
    earlier = last_applies(database, run.environment, run.module, just_before)
    since = (earlier[0].values.revision or 0) if earlier else 0
    environments = [run.environment, *ancestors_ever(context.store, run.environment)]
    span = range(since + 1, (run.values.revision or 0) + 1)
    candidates = revisions_touching(database, environments, run.module, variables, span, MOST_REVISIONS + 1)
    provenance, changes = provenance_of(database, candidates), []
    for revision, previous in zip(candidates[:MOST_REVISIONS], [*candidates[1:], since], strict=False):
        altered = _altered(context, run, previous, revision)
        if altered is not None and revision in provenance:
            changes.append(RunChange(revision=revision, variables=altered, **provenance[revision]._asdict()))
    return changes, len(candidates) > MOST_REVISIONS


def _altered(context: RequestContext, run: Run, previous: int, revision: int) -> list[str] | None:
    """The variables that differ between two revisions, or None if the module's version doesn't either."""
    then = context.at_head(context.head._replace(revision=revision))
    environment = then.snapshot.environment(run.environment)
    if not (
        environment
        and environment.may_fetch(run.module)
        and then.snapshot.module_version(run.module, environment.version_of(run.module))
    ):
        return None
    items = Comparison(then, (), previous).against(environment, run.module, Fetch(previous, None))
    return next((item.variables for item in items), None)
