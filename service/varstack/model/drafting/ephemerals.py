"""Keeping the values of ephemeral variables out of the store."""

from collections.abc import Collection

from varstack.engine.codes import DiagnosticCode
from varstack.model.drafting.write import DraftWrite
from varstack.model.refusals import Code, error, refusal_of
from varstack.model.sets.entries import Literal
from varstack.model.sets.variable_set import VariableSet


def refuse_ephemeral_literals(
    write: DraftWrite, before: VariableSet | None, after: VariableSet, written: Collection[str]
) -> None:
    """Refuse a literal for an ephemeral variable: one just written, or any for a newly reached module."""
    environment = write.draft.require_environment(after.environment)
    widened = before is not None and before.settings.modules != after.settings.modules
    literals = [
        name
        for name in (after.entries if widened else written)
        if isinstance(after.entries[name].content, Literal)
    ]
    errors = []
    for declared in write.sensitivity.declarations(literals):
        new = declared.variable in written or not (before and before.settings.applies_to(declared.module))
        if not (declared.ephemeral and new and after.settings.applies_to(declared.module)):
            continue
        resolved = write.draft.module_version(declared.module, environment.version_of(declared.module))
        if resolved and resolved.version == declared.version:
            summary = (
                f'"{declared.variable}" cannot be stored in {after}, because {resolved} declares it ephemeral'
            )
            detail = "Send it with each request, store a secret_ref instead, or narrow the set's modules."
            errors.append(error(DiagnosticCode.EPHEMERAL_NOT_STORABLE, summary, detail, declared.variable))
    if errors:
        raise refusal_of(Code.EPHEMERAL_NOT_STORABLE, errors)
