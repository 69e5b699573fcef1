"""Answering a pipeline with tfvars, or anyone with a report. Each answer is logged before it leaves."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import msgspec

from varstack.engine.diagnostics import Severity
from varstack.engine.resolution.inputs import EphemeralMode, Options
from varstack.model.grants import Permission
from varstack.model.judging import STORED_VALUE_OVERRIDDEN
from varstack.model.reads import Origin, Read, ReadAction
from varstack.model.refusals import Code, refusal_of, refusing
from varstack.model.situation import Verdict
from varstack.model.tfvars import Tfvars, TfvarsFormat
from varstack.operations.context import Call
from varstack.operations.preparing import Prepared, Question, origin_of, prepare
from varstack.operations.views.base import encode, fields_of
from varstack.operations.views.reports import Report, report_view
from varstack.operations.views.values import Discloser
from varstack.operations.withheld import Answered, answer


@dataclass(frozen=True, slots=True)
class TfvarsAnswer:
    text: str = field(repr=False)
    revision: int
    version: str | None
    warnings: int


def fetch_tfvars(call: Call, question: Question) -> TfvarsAnswer:
    """Judges the variables alone. Refuses, with all problems at once, rather than give part of them."""
    call.actor.require(Permission.REVEAL, question.environment, question.module)
    prepared = prepare(call, question, Options(question.ephemeral, may_reveal=True, limits=call.limits))
    answered = answer(call, prepared, question.inputs, read_secrets=True)
    verdict = answered.verdict
    tfvars = _tfvars(prepared, verdict, question) if verdict.valid else None
    revealed = tfvars is not None and tfvars.has_secrets
    _log(call, question, prepared, answered, ReadAction.TFVARS, revealed, delivered=tfvars is not None)
    if tfvars is None:
        members = {"valid": False, "revision": prepared.revision, "version": prepared.version}
        raise refusal_of(Code.INVALID_VARIABLES, verdict.diagnostics, members)
    warnings = sum(diagnostic.severity is Severity.WARNING for diagnostic in verdict.diagnostics)
    return TfvarsAnswer(tfvars.text, prepared.revision, prepared.version, warnings)


def report(call: Call, question: Question, reveal: bool = False, preview: bool = True) -> Report:
    """Gives the report whether or not it is valid. Without `preview` it judges the variables alone."""
    return _report(call, question, reveal, preview)[0]


def valid_report(call: Call, question: Question, reveal: bool = False, preview: bool = True) -> Report:
    """Like `report`, but one that isn't valid is a refusal, which carries the report's fields."""
    view, verdict = _report(call, question, reveal, preview)
    if not view.valid:
        raise refusal_of(Code.INVALID_VARIABLES, verdict.diagnostics, fields_of(view))
    return view


def _report(call: Call, question: Question, reveal: bool, preview: bool) -> tuple[Report, Verdict]:
    supplies = question.inputs or question.module_files is not None
    call.actor.require(
        Permission.REVEAL if reveal or supplies else Permission.REPORT, question.environment, question.module
    )
    may_reveal = call.actor.may(Permission.REVEAL, question.environment, question.module)
    prepared = prepare(call, question, Options(question.ephemeral, preview, may_reveal, call.limits))
    answered = answer(call, prepared, question.inputs, read_secrets=reveal)
    discloser = Discloser(
        call.limits, secrets=reveal, ephemerals=question.ephemeral is not EphemeralMode.OMIT
    )
    view = report_view(answered.verdict, discloser, question.ephemeral)
    with refusing(Code.LIMIT_EXCEEDED):
        discloser.size.check()
    tfvars: msgspec.Raw | msgspec.UnsetType = msgspec.UNSET
    if reveal and view.valid:
        text = _tfvars(prepared, answered.verdict, question).text
        tfvars = msgspec.Raw(encode(text) if question.format is TfvarsFormat.HCL else text.rstrip().encode())
    _log(
        call,
        question,
        prepared,
        answered,
        ReadAction.RESOLVE,
        discloser.revealed,
        delivered=reveal and view.valid,
    )
    view = msgspec.structs.replace(
        view,
        revision=prepared.revision,
        environment=question.environment,
        module=question.module,
        version=prepared.version,
        tfvars=tfvars,
    )
    return view, answered.verdict


def _tfvars(prepared: Prepared, verdict: Verdict, question: Question) -> Tfvars:
    with refusing(Code.INVALID_VARIABLES):
        return prepared.writer.write(verdict.resolution, question.format, question.defaults)


def _log(
    call: Call,
    question: Question,
    prepared: Prepared,
    answered: Answered,
    action: ReadAction,
    revealed: bool,
    delivered: bool,
) -> None:
    """An override counts only if the values were `delivered`, not if someone merely tried it out."""
    verdict = answered.verdict
    read = Read(
        datetime.now(UTC),
        call.author,
        action,
        question.environment,
        # With no environment, an inline module's name is only the request's own word.
        question.module if question.environment or prepared.version else None,
        prepared.version,
        prepared.revision,
        revealed,
        verdict.valid,
        prepared.origins,
        _exceptions(prepared, answered),
    )
    overridden = [
        found.variable
        for found in verdict.diagnostics
        if found.code == STORED_VALUE_OVERRIDDEN and found.variable
    ]
    call.store.read_log.record(read, overridden if delivered else ())


def _exceptions(prepared: Prepared, answered: Answered) -> dict[str, Origin]:
    """The origins that differ from those of the stored values alone."""
    resolution, baseline = answered.verdict.resolution, prepared.situation.baseline
    if resolution is baseline:
        return {}
    usual = prepared.origins.by_variable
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
