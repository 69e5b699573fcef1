"""Checking a reference against its store's allowances, and reading what it refers to."""

from collections.abc import Mapping
from contextlib import ExitStack

from varstack.engine.codes import DiagnosticCode
from varstack.model.refusals import Code, RefusalError, error, refusal_of
from varstack.model.secrets.references import disallowed
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.entries import SecretRef, StoredName
from varstack.model.state import State
from varstack.providers.secrets.vault import Secret, SecretError, Vault, open_vault
from varstack.store.state.snapshot import Snapshot


def check_reference(state: State, holder: StoredName, reference: SecretRef) -> SecretStore:
    """Gives the store, if it allows the path to the environment that owns the set."""
    store = state.secret_store(reference.store)
    if problem := disallowed(store, holder, reference):
        raise refusal_of(Code.SECRET_NOT_ALLOWED, [problem])
    assert store, "a missing store allows nothing"
    return store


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
