"""The reader for each kind of secret store."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec

from varstack.model.secrets.stores import SecretStore, StoreKind
from varstack.providers.secrets.reader import SecretError, SecretReader
from varstack.providers.secrets.vault import LoginGate, open_vault


def missing_extra(kind: StoreKind) -> str | None:
    """What to install, if this installation can't read that kind."""
    if kind is StoreKind.VAULT or find_spec("boto3"):
        return None
    return (
        f"the service cannot read {kind} without boto3. "
        "Install varstack with its aws extra, as by `pip install '.[aws]'`, and restart it"
    )


def open_store(store: SecretStore, gate: LoginGate) -> AbstractContextManager[SecretReader]:
    """The reader for a store, which is not contacted until the first read. Raises SecretError."""
    if store.kind is StoreKind.VAULT:
        return open_vault(store, gate)
    if remedy := missing_extra(store.kind):
        raise SecretError(remedy)
    # Imported here, since boto3 is optional, and slow to load.
    from varstack.providers.secrets.aws import AwsReader

    return nullcontext(AwsReader(store))
