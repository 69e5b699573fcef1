"""Signing in and out."""

import re
import secrets
from http import HTTPStatus

from flask import Response, request

from varstack.api.problems import STATUS
from varstack.api.requests import current_service, request_id
from varstack.console import cookies
from varstack.console.forms import Form, read_form
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import Pages
from varstack.model.refusals import RefusalError
from varstack.operations.access import console_sessions
from varstack.operations.context import RequestContext

pages = Pages()
# Browsers read a second slash or a backslash as the start of a host, and skip tabs and line breaks.
_LOCAL_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")


@pages.public("/sign-in")
def sign_in() -> Response:
    if request.method != "POST":
        return see_other(_destination()) if cookies.resume_session() else _sign_in_page()
    service = current_service()
    form = read_form(service.store.limits)
    try:
        cookies.check_proof(cookies.VISIT, form[cookies.PROOF_FIELD])
        session = console_sessions.sign_in(service, form["token"].strip(), request_id(), request.remote_addr)
    except RefusalError as refusal:
        return _sign_in_page(refusal)
    response = see_other(_destination())
    cookies.set_cookie(response, cookies.SESSION, session.secret, session.expires_at)
    return response


@pages.form("/account")
def account(context: RequestContext, form: Form | None) -> Response:
    """It shows the token's grants, and its form signs out."""
    if form is None:
        return page("account", actor=context.actor)
    console_sessions.sign_out(context.service, request.cookies[cookies.SESSION])
    response = see_other(url("sign_in"))
    response.delete_cookie(cookies.SESSION)
    return response


def _sign_in_page(refusal: RefusalError | None = None) -> Response:
    visit = request.cookies.get(cookies.VISIT) or secrets.token_urlsafe(32)
    status = STATUS[refusal.code] if refusal else HTTPStatus.OK
    response = page("sign_in", status, refusal=refusal, proof=cookies.proof_of(visit))
    cookies.set_cookie(response, cookies.VISIT, visit)
    return response


def _destination() -> str:
    asked = request.args.get("next", "")
    return request.script_root + asked if _LOCAL_ADDRESS.fullmatch(asked) else url("home")
