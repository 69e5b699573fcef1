"""Checking a reference against its store's allowances, and reading what it refers to."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic
from varstack.model.refusals import Code, error, refusal_of
from varstack.model.secrets.references import allowing_store
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.entries import SecretRef, StoredName
from varstack.operations.context import RequestContext
from varstack.operations.secret_logins import Logins
from varstack.providers.secrets.kinds import KINDS
from varstack.providers.secrets.reader import LoginGate, Secret, SecretError, SecretReader
from varstack.scheduler import blocking

# Requests of one worker that may wait for the same stores at once.
MOST_WAITING = 64


def read_references(
    context: RequestContext, wanted: Mapping[StoredName, SecretRef]
) -> dict[StoredName, Secret]:
    """Read all of the references, or refuse."""
    secrets, failures = read_each(context, wanted)
    if failures:
        transient = all(failure.transient for failure in failures.values())
        errors = (unreadable(holder, wanted[holder], failure) for holder, failure in failures.items())
        raise refusal_of(Code.SECRET_STORE_UNAVAILABLE if transient else Code.SECRET_UNREADABLE, errors)
    return secrets


def read_each(
    context: RequestContext, wanted: Mapping[StoredName, SecretRef]
) -> tuple[dict[StoredName, Secret], dict[StoredName, SecretError]]:
    """Read each reference by the present stores: a withdrawn allowance is gone for the past too."""
    snapshot = context.snapshot
    stores = {holder: allowing_store(snapshot, holder, reference) for holder, reference in wanted.items()}
    secrets, failures = {}, {}
    waited_for = frozenset(reference.store for reference in wanted.values())
    with blocking(waited_for, MOST_WAITING), ExitStack() as stack:
        readers: dict[str, SecretReader] = {}
        for holder, reference in wanted.items():
            name = reference.store
            try:
                if name not in readers:
                    gate = partial(context.service.logins.setdefault(name, Logins()).attempt, snapshot, name)
                    readers[name] = stack.enter_context(_open(stores[holder], gate))
                secrets[holder] = readers[name].read(reference.path, reference.key, reference.version)
            except SecretError as failure:
                failures[holder] = failure
    return secrets, failures


def _open(store: SecretStore, gate: LoginGate) -> AbstractContextManager[SecretReader]:
    kind = KINDS[store.kind.name]
    if remedy := kind.missing_extra():
        raise SecretError(remedy)
    return kind.open(store, gate)


def unreadable(holder: StoredName, reference: SecretRef, failure: SecretError) -> Diagnostic:
    return error(
        DiagnosticCode.SECRET_UNREADABLE,
        f"the secret {reference.path} in {reference.store} cannot be read: {failure}",
        f"It is the value of {holder}. No lower source is used in its place.",
        holder.variable,
    )
