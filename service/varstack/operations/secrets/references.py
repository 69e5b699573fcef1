"""Checking a reference against its store's allowances, and reading what it refers to."""

from collections.abc import Mapping
from contextlib import ExitStack

from varstack.engine.codes import DiagnosticCode
from varstack.model.refusals import Code, RefusalError, error, refusal_of
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.entries import SecretRef, StoredName
from varstack.providers.secrets.vault import Secret, SecretError, Vault, open_vault
from varstack.store.state.records import Records
from varstack.store.state.snapshot import Snapshot

SECRET_STORES = Records("secret_store", SecretStore)


def check_reference(snapshot: Snapshot, holder: StoredName, reference: SecretRef) -> SecretStore:
    """Gives the store, if it allows the path to the environment that owns the set."""
    record = SECRET_STORES.get(snapshot, reference.store)
    if record and record.settings.allows(holder.environment, reference.path):
        return record.settings
    if record:
        cause = f"the secret store {reference.store} doesn't allow that path to {holder.environment}"
        remedy = 'An admin binds path prefixes to environments in the store\'s "allow".'
    else:
        cause, remedy = (
            f'there is no secret store "{reference.store}"',
            "An admin adds one under /v1/secret-stores.",
        )
    summary = f"{holder} may not refer to {reference.path}: {cause}"
    raise refusal_of(
        Code.SECRET_NOT_ALLOWED, [error(DiagnosticCode.SECRET_NOT_ALLOWED, summary, remedy, holder.variable)]
    )


def read_references(snapshot: Snapshot, wanted: Mapping[StoredName, SecretRef]) -> dict[StoredName, Secret]:
    """All or none. `snapshot` is the present: a withdrawn allowance is gone for the past too."""
    stores = {holder: check_reference(snapshot, holder, reference) for holder, reference in wanted.items()}
    secrets, failures = {}, {}
    with ExitStack() as stack:
        vaults: dict[str, Vault] = {}
        for holder, reference in wanted.items():
            if reference.store not in vaults:
                vaults[reference.store] = stack.enter_context(open_vault(stores[holder]))
            try:
                secrets[holder] = vaults[reference.store].read(reference)
            except SecretError as failure:
                failures[holder] = failure
    if failures:
        raise _unreadable(wanted, failures)
    return secrets


def _unreadable(
    wanted: Mapping[StoredName, SecretRef], failures: Mapping[StoredName, SecretError]
) -> RefusalError:
    errors = [
        error(
            DiagnosticCode.SECRET_UNREADABLE,
            f"the secret {wanted[holder].path} in {wanted[holder].store} cannot be read: {failure}",
            f"It is the value of {holder}. No lower source is used in its place.",
            holder.variable,
        )
        for holder, failure in failures.items()
    ]
    transient = all(failure.transient for failure in failures.values())
    return refusal_of(Code.SECRET_STORE_UNAVAILABLE if transient else Code.SECRET_UNREADABLE, errors)
