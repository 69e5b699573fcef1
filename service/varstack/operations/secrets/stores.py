"""Managing secret stores."""

from collections.abc import Mapping
from typing import Any

from varstack.model.audit.events import Action
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.model.secrets.stores import SecretStore
from varstack.operations.changes.records import AdminRecords
from varstack.operations.context import RequestContext
from varstack.operations.views.secret_stores import SecretStoreView, secret_store_view
from varstack.operations.views.writes import Written
from varstack.providers.secrets.kinds import KINDS, store_of
from varstack.store.state.records import SECRET_STORES

secret_stores = AdminRecords(
    "secret store", SECRET_STORES, secret_store_view, Action.SECRET_STORE_PUT, Action.SECRET_STORE_DELETE
)


def put_secret_store(
    context: RequestContext, name: str, fields: Mapping[str, Any], options: WriteOptions
) -> Written[SecretStoreView]:
    """Save a store. If its `auth` is None the credentials stay, but only if they go to the same place."""

    def settle(before: SecretStore | None) -> tuple[SecretStore, bool]:
        if remedy := KINDS[fields["kind"]].missing_extra():
            raise RefusalError(Code.INVALID_REQUEST, f"kind: {remedy}.")
        if fields["auth"] is not None:
            store = store_of(fields)
            # Equal secrets count as a change, or the answer would tell a right guess.
            return store, store.auth_method.has_secret
        if before and (kept := store_of({**fields, "auth": before.auth})).destination == before.destination:
            return kept, False
        raise RefusalError(Code.INVALID_REQUEST, "auth: a new store, or a new url, needs its credentials.")

    return secret_stores.put(context, name, settle, options)
