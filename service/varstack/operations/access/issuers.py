"""Managing OIDC issuers."""

from collections.abc import Mapping
from typing import Any

from varstack.model.access.issuers import DEFAULT_LIFETIME_SECONDS, PEOPLES_LIFETIME_SECONDS, Issuer
from varstack.model.audit.events import Action
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.operations.changes.records import AdminRecords
from varstack.operations.context import RequestContext
from varstack.operations.views.issuers import IssuerView, issuer_view
from varstack.operations.views.writes import Written
from varstack.store.state.records import ISSUERS

# A PUT that leaves one of these out keeps it, as docs/api.md promises.
_KEPT_BY_PUT = ("jwks", "client_id", "client_secret", "scopes", "label")

issuers = AdminRecords("issuer", ISSUERS, issuer_view, Action.ISSUER_PUT, Action.ISSUER_DELETE)


def put_issuer(
    context: RequestContext, name: str, given: Mapping[str, Any], options: WriteOptions
) -> Written[IssuerView]:
    """Save an issuer, without contacting it. In `given`, None resets a field."""

    def settle(before: Issuer | None) -> tuple[Issuer, bool]:
        kept = {field: getattr(before, field) for field in _KEPT_BY_PUT} if before else {}
        if before and (before.issuer, before.client_id) != (
            given["issuer"],
            (kept | dict(given))["client_id"],
        ):
            # A secret goes only where the one who gave it meant it to.
            del kept["client_secret"]
        fields = {field: value for field, value in (kept | dict(given)).items() if value is not None}
        lifetime = PEOPLES_LIFETIME_SECONDS if "client_id" in fields else DEFAULT_LIFETIME_SECONDS
        issuer = Issuer(**{"audience": None, "lifetime_seconds": lifetime, **fields})
        _check(issuer)
        # If an equal secret were no change, the answer would confirm a guess.
        return issuer, bool(given.get("client_secret"))

    return issuers.put(context, name, settle, options)


def _check(issuer: Issuer) -> None:
    if not (issuer.audience or issuer.client_id):
        detail = 'The field "audience" is required for jobs, or "client_id" for people. Give one or both.'
        raise RefusalError(Code.INVALID_REQUEST, detail)
    if bool(issuer.client_id) != bool(issuer.client_secret):
        detail = '"client_id" and "client_secret" go together. A new issuer or client needs the secret again.'
        raise RefusalError(Code.INVALID_REQUEST, detail)
