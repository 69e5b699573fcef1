"""The OIDC issuers through which jobs and people sign in."""

from functools import partial
from typing import Any

from flask import Response

from varstack.api.bodies import InvalidJsonError, parse_json
from varstack.api.parsing import load
from varstack.api.requests import public_url
from varstack.api.routing import PathNames
from varstack.api.schemas.issuers import IssuerBody
from varstack.console.attempts import attempt, creating, onward
from varstack.console.confirming import Confirmation
from varstack.console.flashes import Flash
from varstack.console.formatting import json_block
from varstack.console.forms import Form, whole_number
from varstack.console.pages.signing_in import RETURN
from varstack.console.rendering import page, url
from varstack.console.routing import WHOLE, Pages
from varstack.engine.limits import Limits
from varstack.model.access.grants import Permission
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.issuers import issuers, put_issuer
from varstack.operations.context import RequestContext
from varstack.operations.views.issuers import IssuerView
from varstack.operations.views.writes import Written

pages = Pages()
_TEXTS = ("issuer", "audience", "client_id", "label", "ca_cert")
_DOCUMENTS = {"rules": "The rules", "jwks": "The keys"}
_FIRST_RULES = [{"claims": {"groups": "platform"}, "grants": [{"role": "reader", "environments": ["*"]}]}]


@pages.view("/issuers")
def issuer_list(context: RequestContext) -> Response:
    return page("issuers", found=issuers.page(context, WHOLE).items)


@pages.form("/new-issuer")
def new_issuer(context: RequestContext, form: Form | None) -> Response:
    context.actor.require(Permission.ADMINISTER)
    return _editor(context, form, None)


@pages.form("/issuers/<name>/edit")
def edit_issuer(context: RequestContext, form: Form | None, name: str) -> Response:
    return _editor(context, form, issuers.get(context, name))


@pages.form("/issuers/<name>/delete")
def delete_issuer(context: RequestContext, form: Form | None, name: str) -> Response:
    issuers.get(context, name)
    confirmation = Confirmation(
        "record_delete", partial(issuers.delete, context, name), "issuer_list", {}, Flash.DELETED
    )
    consequence = "Nobody can sign in through it any more, and all who did are signed out at once."
    return confirmation.answer(
        form, name=name, noun="issuer", back=url("issuer_list"), consequence=consequence
    )


def _editor(context: RequestContext, form: Form | None, current: IssuerView | None) -> Response:
    typed = form or _form_of(current)
    name = current.name if current else typed["name"].strip()

    def write(options: WriteOptions) -> Written[IssuerView]:
        load(PathNames(), {"name": name})
        given = load(IssuerBody(), _body(typed, context.limits))
        return put_issuer(context, name, given, options if current else creating(options))

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "issuer_list")
    return page(
        "issuer_editor",
        tried.status,
        attempt=tried,
        form=typed,
        current=current,
        redirect_uri=public_url() + RETURN,
    )


def _form_of(current: IssuerView | None) -> Form:
    if current is None:
        return Form({"rules": json_block(_FIRST_RULES)})
    texts = {field: getattr(current, field) or "" for field in _TEXTS}
    documents = {
        field: "" if (given := getattr(current, field)) is None else json_block(given) for field in _DOCUMENTS
    }
    return Form(
        texts
        | documents
        | {"scopes": " ".join(current.scopes or ()), "lifetime_seconds": str(current.lifetime_seconds)}
    )


def _body(form: Form, limits: Limits) -> dict[str, Any]:
    """An empty field is reset, but for the client's secret, which stays as long as there is a client."""
    body: dict[str, Any] = {field: form[field].strip() or None for field in _TEXTS}
    body["scopes"] = form["scopes"].split() or None
    if form["client_secret"].strip():
        body["client_secret"] = form["client_secret"].strip()
    if form["lifetime_seconds"].strip():
        body["lifetime_seconds"] = whole_number(form["lifetime_seconds"])
    for field, label in _DOCUMENTS.items():
        try:
            body[field] = parse_json(form[field].encode(), limits) if form[field].strip() else None
        except InvalidJsonError as failure:
            raise RefusalError(
                Code.INVALID_REQUEST, f"{label} are not valid JSON: {failure.cause}."
            ) from None
    return body
