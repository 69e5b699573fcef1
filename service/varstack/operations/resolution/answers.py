"""Answering a pipeline with tfvars, or anyone with a report. Each answer is logged before it leaves."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Severity
from varstack.engine.resolution.inputs import EphemeralMode, Options
from varstack.model.access.grants import Permission
from varstack.model.audit.reads import Origin, Read, ReadAction
from varstack.model.refusals import Code, refusal_of, refusing
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.resolved_module import ValidationResult
from varstack.model.resolution.stored_answer import StoredAnswer, origin_of
from varstack.model.resolution.tfvars import Tfvars, TfvarsFormat
from varstack.operations.context import RequestContext
from varstack.operations.resolution.checkout import load_answer
from varstack.operations.resolution.outputs import refusal_code
from varstack.operations.resolution.secrets import CompletedAnswer, complete_answer
from varstack.operations.views.base import encode, fields_of
from varstack.operations.views.reports import Report, report_view
from varstack.operations.views.values import Redactor


@dataclass(frozen=True, slots=True)
class TfvarsAnswer:
    text: str = field(repr=False)
    revision: int
    version: str | None
    warnings: int


def fetch_tfvars(context: RequestContext, request: ResolveRequest) -> TfvarsAnswer:
    """A pair's tfvars, without locals or outputs evaluated. If invalid, it refuses with all problems."""
    context.actor.require(Permission.REVEAL, request.environment, request.module)
    stored_answer, request = load_answer(
        context, request, Options(request.ephemeral, may_reveal=True, limits=context.limits)
    )
    answered = complete_answer(context, stored_answer, request.inputs, read_secrets=True)
    result = answered.result
    tfvars = _tfvars(stored_answer, result, request) if result.valid else None
    revealed = tfvars is not None and tfvars.has_secrets
    _log(context, request, stored_answer, answered, ReadAction.TFVARS, revealed, delivered=tfvars is not None)
    if tfvars is None:
        members = {"valid": False, "revision": stored_answer.revision, "version": stored_answer.version}
        raise refusal_of(refusal_code(result), result.diagnostics, members)
    warnings = sum(diagnostic.severity is Severity.WARNING for diagnostic in result.diagnostics)
    return TfvarsAnswer(tfvars.text, stored_answer.revision, stored_answer.version, warnings)


def report(
    context: RequestContext, request: ResolveRequest, reveal: bool = False, preview: bool = True
) -> Report:
    """A pair's report, valid or not. Without `preview`, only the variables are validated."""
    return _report(context, request, reveal, preview)[0]


def valid_report(
    context: RequestContext, request: ResolveRequest, reveal: bool = False, preview: bool = True
) -> Report:
    """Like `report`, but one that isn't valid is a refusal, which carries the report's fields."""
    view, result = _report(context, request, reveal, preview)
    if not view.valid:
        raise refusal_of(refusal_code(result), result.diagnostics, fields_of(view))
    return view


def _report(
    context: RequestContext, request: ResolveRequest, reveal: bool, preview: bool
) -> tuple[Report, ValidationResult]:
    supplies = request.inputs or request.module_files is not None or request.checkout
    context.actor.require(
        Permission.REVEAL if reveal or supplies else Permission.REPORT, request.environment, request.module
    )
    may_reveal = context.actor.may(Permission.REVEAL, request.environment, request.module)
    stored_answer, request = load_answer(
        context, request, Options(request.ephemeral, preview, may_reveal, context.limits)
    )
    answered = complete_answer(context, stored_answer, request.inputs, read_secrets=reveal)
    redactor = Redactor(
        context.limits, secrets=reveal, ephemerals=request.ephemeral is not EphemeralMode.OMIT
    )
    view = report_view(answered.result, redactor, request.ephemeral)
    with refusing(Code.LIMIT_EXCEEDED):
        redactor.size.check()
    tfvars: msgspec.Raw | msgspec.UnsetType = msgspec.UNSET
    if reveal and view.valid:
        text = _tfvars(stored_answer, answered.result, request).text
        tfvars = msgspec.Raw(encode(text) if request.format is TfvarsFormat.HCL else text.rstrip().encode())
    _log(
        context,
        request,
        stored_answer,
        answered,
        ReadAction.RESOLVE,
        redactor.revealed,
        delivered=reveal and view.valid,
    )
    view = msgspec.structs.replace(
        view,
        revision=stored_answer.revision,
        environment=request.environment,
        module=request.module,
        version=stored_answer.version,
        tfvars=tfvars,
    )
    return view, answered.result


def _tfvars(stored_answer: StoredAnswer, result: ValidationResult, request: ResolveRequest) -> Tfvars:
    with refusing(Code.INVALID_VARIABLES):
        return stored_answer.writer.write(result.resolution, request.format, request.defaults)


def _log(
    context: RequestContext,
    request: ResolveRequest,
    stored_answer: StoredAnswer,
    answered: CompletedAnswer,
    action: ReadAction,
    revealed: bool,
    delivered: bool,
) -> None:
    """Log the read. An override counts only if the values were `delivered`, not merely tried out."""
    result = answered.result
    read = Read(
        datetime.now(UTC),
        context.author,
        action,
        request.environment,
        # With no environment, an inline module's name is only the request's own word.
        request.module if request.environment or stored_answer.version else None,
        stored_answer.version,
        stored_answer.revision,
        revealed,
        result.valid,
        stored_answer.origins,
        _exceptions(stored_answer, answered),
        with_tfvars=delivered,
    )
    overridden = [
        diagnostic.variable
        for diagnostic in result.diagnostics
        if diagnostic.code == DiagnosticCode.STORED_VALUE_OVERRIDDEN and diagnostic.variable
    ]
    context.store.read_log.record(read, overridden if delivered else ())


def _exceptions(stored_answer: StoredAnswer, answered: CompletedAnswer) -> dict[str, Origin]:
    """The origins that differ from those of the stored values alone."""
    resolution, baseline = answered.result.resolution, stored_answer.resolved_module.baseline
    if resolution is baseline:
        return {}
    usual = stored_answer.origins.by_variable
    changed = (
        name for name in resolution.assigned if resolution.variables[name] is not baseline.variables[name]
    )
    origins = {
        name: replace(
            origin_of(resolution.variables[name].source), secret_version=answered.secret_versions.get(name)
        )
        for name in changed
        if name in usual
    }
    return {name: origin for name, origin in origins.items() if origin != usual[name]}
