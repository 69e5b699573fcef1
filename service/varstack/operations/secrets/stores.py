"""Managing secret stores."""

from collections.abc import Mapping
from typing import Any

from varstack.model.audit.events import Action
from varstack.model.refusals import Code, RefusalError
from varstack.model.secrets.stores import SecretStore, StoreAuth
from varstack.operations.admin.records import AdminRecords
from varstack.operations.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.views.secret_stores import SecretStoreView, secret_store_view
from varstack.operations.views.writes import Written
from varstack.store.state.records import SECRET_STORES

secret_stores = AdminRecords(
    "secret store", SECRET_STORES, secret_store_view, Action.SECRET_STORE_PUT, Action.SECRET_STORE_DELETE
)


def put_secret_store(
    context: RequestContext,
    name: str,
    settings: Mapping[str, Any],
    auth: StoreAuth | None,
    options: WriteOptions,
) -> Written[SecretStoreView]:
    """With no `auth` the stored credentials stay, but only for the same url: they must not go elsewhere."""

    def settle(before: SecretStore | None) -> tuple[SecretStore, bool]:
        if auth:
            return SecretStore(**settings, auth=auth), True
        if before is None or before.url != settings["url"]:
            raise RefusalError(
                Code.INVALID_REQUEST, "auth: a new store, or a new url, needs its credentials."
            )
        return SecretStore(**settings, auth=before.auth), False

    return secret_stores.put(context, name, settle, options)
