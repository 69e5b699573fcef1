"""Completing a resolution whose stored values aren't all at hand: secrets to read, and purged values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from varstack.engine.module.declarations import Declaration
from varstack.engine.resolution.inputs import (
    Assignment,
    Content,
    Inputs,
    JsonContent,
    RawContent,
    Stored,
)
from varstack.engine.resolution.report import Resolution, ResolvedVariable
from varstack.engine.values.types import BOOL, DYNAMIC, NUMBER, STRING
from varstack.model.refusals import Code, RefusalError
from varstack.model.resolution.resolved_module import ResolvedModule, ValidationResult
from varstack.model.resolution.stored_answer import StoredAnswer
from varstack.model.resolution.tfvars import is_delivered
from varstack.model.secrets.references import needed_withheld, stored_name_of
from varstack.model.sets.entries import Purged, SecretRef
from varstack.operations.context import RequestContext
from varstack.operations.resolution.outputs import require_outputs
from varstack.operations.secrets.references import read_references
from varstack.providers.secrets.reader import Secret


@dataclass(frozen=True, slots=True)
class CompletedAnswer:
    result: ValidationResult
    secret_versions: Mapping[str, int | str | None] = field(default_factory=dict)


def complete_answer(
    context: RequestContext, stored_answer: StoredAnswer, inputs: Inputs, read_secrets: bool
) -> CompletedAnswer:
    """Add the request's inputs and the secrets that it delivers. An unread one is unknown."""
    resolved_module = stored_answer.resolved_module
    result = resolved_module.validate_with(inputs)
    wanted = dict(_references(stored_answer, result.resolution))
    if not (wanted and read_secrets):
        return CompletedAnswer(require_outputs(context, stored_answer, result))
    secrets = read_references(
        context, {stored_name_of(assignment): reference for assignment, reference in wanted.items()}
    )
    read = {assignment: secrets[stored_name_of(assignment)] for assignment in wanted}
    versions = {assignment.name: secret.version for assignment, secret in reversed(read.items())}
    result = resolved_module.validate_with(inputs, with_secrets(resolved_module, read))
    return CompletedAnswer(require_outputs(context, stored_answer, result), versions)


def with_secrets(resolved_module: ResolvedModule, read: Mapping[Assignment, Secret]) -> Stored:
    """Its stored values, with each secret in its reference's place."""

    def filled(tier: tuple[Assignment, ...]) -> tuple[Assignment, ...]:
        declared = resolved_module.module.variables
        return tuple(
            replace(assignment, content=_content(read[assignment], declared.get(assignment.name)))
            if assignment in read
            else assignment
            for assignment in tier
        )

    return Stored(
        filled(resolved_module.stored.fallback),
        filled(resolved_module.stored.normal),
        filled(resolved_module.stored.enforced),
        filled(resolved_module.stored.automatic),
        resolved_module.stored.scope,
    )


def _references(
    stored_answer: StoredAnswer, resolution: Resolution
) -> Iterator[tuple[Assignment, SecretRef]]:
    """The references that the delivered values need, highest first. Refuses if they need a purged value."""
    resolved_module = stored_answer.resolved_module
    for name, variable in sorted(_needed(stored_answer, resolution).items()):
        for assignment in needed_withheld(variable):
            content = resolved_module.entry(name, assignment.source).content
            if isinstance(content, Purged):
                detail = f"The value of {stored_name_of(assignment)} was purged, so this answer is gone."
                raise RefusalError(Code.PURGED, detail)
            if isinstance(content, SecretRef):
                yield assignment, content


def _needed(stored_answer: StoredAnswer, resolution: Resolution) -> dict[str, ResolvedVariable]:
    """Those of the withheld names that are delivered, or that a delivered value is computed from."""
    resolved, withheld = stored_answer.resolved_module, stored_answer.withheld
    names = resolution.assigned if withheld and resolved.stored.scope else withheld
    return {
        read.declaration.name: read
        for name in names
        if is_delivered(resolution.variables[name].declaration, resolved.options.ephemeral)
        for read in resolution.variables[name].with_upstream
        if read.declaration.name in withheld
    }


def _content(secret: Secret, declared: Declaration | None) -> Content:
    """Stores mostly hold strings, so a string for a list, map or object is read as `TF_VAR_` is."""
    structured = declared and declared.type not in (STRING, NUMBER, BOOL, DYNAMIC)
    return (
        RawContent(secret.data) if structured and isinstance(secret.data, str) else JsonContent(secret.data)
    )
