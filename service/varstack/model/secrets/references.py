"""Whether a store allows a reference, and which references an answer needs."""

from collections.abc import Iterator
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.resolution.inputs import Assignment, Withheld
from varstack.engine.resolution.report import ResolvedVariable
from varstack.model.refusals import Code, RefusalError, error, refusal_of
from varstack.model.resolution.resolved_module import ResolvedModule
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.entries import PLACEHOLDER, SecretRef, StoredName
from varstack.model.state import State


def disallowed(store: SecretStore | None, holder: StoredName, reference: SecretRef) -> Diagnostic | None:
    """The error for a reference, unless the store allows its path to the set's environment."""
    if reference == PLACEHOLDER:
        remedy = f"Give it with `varstack set -e {holder.environment} --set {holder.set} {holder.variable}`."
        return error(
            DiagnosticCode.SECRET_NOT_SET,
            f"{holder} is a secret that has not been set yet",
            remedy,
            holder.variable,
        )
    validation_error = store and store.kind.reference_error(reference.path, reference.key, reference.version)
    if store and not validation_error and store.allows(holder.environment, reference.path):
        return None
    if validation_error:
        cause, remedy = f"its secret_ref {validation_error}", "Store the reference again."
    elif store and not store.kind.is_name(reference.path):
        cause = f"that is not a name in the secret store {reference.store}"
        remedy = "Give the secret's own name. An ARN is never taken, and a version has its own field."
    elif store:
        cause = f"the secret store {reference.store} doesn't allow that path to {holder.environment}"
        remedy = 'An admin binds path prefixes to environments in the store\'s "allow".'
    else:
        cause = f'there is no secret store "{reference.store}"'
        remedy = "An admin can add one."
    summary = f"{holder} may not refer to {reference.path}: {cause}"
    return error(DiagnosticCode.SECRET_NOT_ALLOWED, summary, remedy, holder.variable)


def reference_errors(state: State, resolved: ResolvedModule) -> Iterator[Diagnostic]:
    """What would refuse a fetch of the stored values before any store is asked."""
    for assignment, reference in winning_references(resolved):
        if diagnostic := disallowed(
            state.secret_store(reference.store), stored_name_of(assignment), reference
        ):
            yield replace(diagnostic, source=assignment.source)


def winning_references(resolved: ResolvedModule) -> Iterator[tuple[Assignment, SecretRef]]:
    """The references that the stored values need, of ephemeral variables too."""
    if not any(layer.references for layer in resolved.sets):
        return
    baseline = resolved.baseline
    for name in sorted([*baseline.assigned, *baseline.intermediates]):
        for assignment in needed_withheld(baseline.intermediates.get(name) or baseline.variables[name]):
            content = resolved.entry(name, assignment.source).content
            if isinstance(content, SecretRef):
                yield assignment, content


def needed_withheld(variable: ResolvedVariable) -> Iterator[Assignment]:
    """The withheld ones among the winner and all that it may merge over."""
    for candidate in variable.stack:
        assignment = candidate.assignment
        if assignment and isinstance(assignment.content, Withheld):
            yield assignment
        if not (assignment and assignment.builds_on_lower):
            return


def stored_name_of(assignment: Assignment) -> StoredName:
    return StoredName(assignment.source.environment or "", assignment.source.name or "", assignment.name)


def check_new_reference(state: State, holder: StoredName, reference: SecretRef) -> None:
    if reference == PLACEHOLDER:
        return
    store = state.secret_store(reference.store)
    if validation_error := store and store.kind.reference_error(
        reference.path, reference.key, reference.version
    ):
        raise RefusalError(Code.INVALID_REQUEST, f"The secret_ref of {holder} {validation_error}.")
    allowing_store(state, holder, reference)


def allowing_store(state: State, holder: StoredName, reference: SecretRef) -> SecretStore:
    store = state.secret_store(reference.store)
    if problem := disallowed(store, holder, reference):
        raise refusal_of(Code(problem.code), [problem])
    assert store, "a missing store allows nothing"
    return store
