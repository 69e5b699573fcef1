"""What a fetch needs of the outputs that it reads: each must be published, and not out of date."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.model.refusals import Code, RefusalError, error
from varstack.model.resolution.resolved_module import ValidationResult
from varstack.model.resolution.stored_answer import StoredAnswer, needed_outputs
from varstack.model.resolution.tfvars import is_delivered
from varstack.operations.context import RequestContext

_REFUSALS = {
    DiagnosticCode.OUTPUT_STALE: Code.OUTPUT_STALE,
    DiagnosticCode.OUTPUT_NOT_PUBLISHED: Code.OUTPUT_NOT_PUBLISHED,
}


def require_outputs(
    context: RequestContext, answer: StoredAnswer, result: ValidationResult
) -> ValidationResult:
    """The result, with an error for each output that can't be delivered. Refuses if one was purged."""
    resolved, resolution = answer.resolved_module, result.resolution
    outputs = answer.outputs if resolution is resolved.baseline else needed_outputs(resolved, resolution)
    if not outputs:
        return result
    producers, is_waiting = {}, False
    for output in outputs:
        if output.is_purged:
            raise RefusalError(Code.PURGED, f"The value of {output.name} was purged, so this answer is gone.")
        if output.source and output.environment:
            producers[output.name.module] = output.environment
        is_waiting |= output.is_awaited
    diagnostics = _with_awaited_as_errors(answer, result) if is_waiting else result.diagnostics
    if answer.revision == context.head.revision:
        stale = context.store.stale_outputs.for_a_fetch(set(producers.values()))
        diagnostics += tuple(stale_errors(stale, producers))
    return result if diagnostics is result.diagnostics else ValidationResult(resolution, diagnostics)


def stale_errors(stale: Mapping[tuple[str, str], str], producers: Mapping[str, str]) -> Iterator[Diagnostic]:
    """An error for each of the modules, given with their environments, whose outputs are stale."""
    for module, environment in sorted(producers.items()) if stale else ():
        if run := stale.get((environment, module)):
            summary = f"the outputs of {module} in {environment} may be out of date"
            detail = (
                f"Its apply {run} ended or went silent without publishing them. "
                "Apply it again, or use `varstack outputs publish`."
            )
            yield error(DiagnosticCode.OUTPUT_STALE, summary, detail)


def refusal_code(result: ValidationResult) -> Code:
    """The code for a result that is not valid. Outputs have their own, if nothing else is wrong."""
    codes = {diagnostic.code for diagnostic in result.diagnostics if diagnostic.is_error}
    if codes <= _REFUSALS.keys():
        return next(refusal for code, refusal in _REFUSALS.items() if code in codes)
    return Code.INVALID_VARIABLES


def _with_awaited_as_errors(answer: StoredAnswer, result: ValidationResult) -> tuple[Diagnostic, ...]:
    mode = answer.resolved_module.options.ephemeral
    notes = {
        note
        for variable in result.resolution.variables.values()
        if is_delivered(variable.declaration, mode)
        for read in variable.with_upstream
        for note in read.diagnostics
        if note.code is DiagnosticCode.OUTPUT_NOT_PUBLISHED
    }
    errors = [replace(note, severity=Severity.ERROR) for note in sorted(notes, key=lambda note: note.summary)]
    return (*errors, *(diagnostic for diagnostic in result.diagnostics if diagnostic not in notes))
