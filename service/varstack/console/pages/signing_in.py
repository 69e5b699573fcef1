"""Signing in and out."""

import hashlib
import re
import secrets
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from urllib.parse import urlencode, urlsplit

from flask import Response, request

from varstack.api.problems import STATUS
from varstack.api.requests import current_service, public_url, request_id
from varstack.api.schemas import fields
from varstack.api.schemas.fields import Strict
from varstack.console import cookies
from varstack.console.flashes import Flash
from varstack.console.forms import Form, read_form
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import Pages
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access import browser_logins, console_sessions, device_logins, own_sessions
from varstack.operations.access.browser_logins import PendingLogin
from varstack.operations.context import RequestContext

pages = Pages()
# Browsers read a second slash or a backslash as the start of a host, and skip tabs and line breaks.
_LOCAL_ADDRESS = re.compile(r"/(?![/\\])[!-~]{0,2000}")
RETURN = "/sign-in/callback"
_MOST_TABS = 5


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


@pages.public("/sign-in/with/<name>")
def sign_in_with(name: str) -> Response:
    """It is a link, since the pages' policy lets no form lead to another site."""
    # The provider leads back to the public address, whose cookies are not this host name's.
    if urlsplit(public_url()).netloc != request.host and "moved" not in request.args:
        query = urlencode({"moved": "", "next": request.args.get("next", "")})
        return see_other(f"{public_url()}/sign-in/with/{name}?{query}")
    pending = PendingLogin(name, public_url() + RETURN, _destination())
    try:
        address, state, ticket = browser_logins.start_login(current_service(), pending)
    except RefusalError as refusal:
        return _sign_in_page(refusal)
    response = see_other(address)
    ends = datetime.now(UTC) + timedelta(seconds=browser_logins.DEPARTURE_SECONDS)
    cookies.set_cookie(response, _departure(state), ticket, ends)
    for earlier in [name for name in request.cookies if name.startswith(cookies.DEPARTURE)][:-_MOST_TABS]:
        response.delete_cookie(earlier)
    return response


@pages.public(RETURN)
def signed_in() -> Response:
    service, answer = current_service(), request.args
    departure = _departure(answer.get("state", ""))
    if departure not in request.cookies and cookies.resume_session():
        # The Back button has led through a sign-in that is over.
        return see_other(url("home"))
    try:
        with service.throttle.counting(request.remote_addr):
            if "code" not in answer:
                cause = (
                    "it was denied" if answer.get("error") == "access_denied" else "see its own log for why"
                )
                raise RefusalError(Code.UNAUTHORIZED, f"The provider didn't sign you in: {cause}.")
            pending = browser_logins.pending_login_of(
                service, request.cookies.get(departure, ""), answer.get("state", "")
            )
            session = browser_logins.finish_login(service, pending, answer["code"], answer.get("iss"))
    except RefusalError as refusal:
        response = _sign_in_page(refusal)
    else:
        destination = urlsplit(pending.destination)
        if session.lacks_groups:
            notice = urlencode(Flash.GROUPS.parameters("", session.secret))
            destination = destination._replace(query="&".join(filter(None, [destination.query, notice])))
        response = see_other(destination.geturl())
        cookies.set_cookie(response, cookies.SESSION, session.secret, session.expires_at)
    response.delete_cookie(departure)
    return response


def _departure(state: str) -> str:
    """The cookie of one sign-in. Each has its own, so that several tabs can sign in at once."""
    return f"{cookies.DEPARTURE}_{hashlib.sha256(state.encode()).hexdigest()[:8]}"


class DeviceQuery(Strict):
    code = fields.line(32, load_default="")


@pages.form("/device", DeviceQuery)
def device(context: RequestContext, form: Form | None, code: str) -> Response:
    """Where a person confirms the code that `varstack login` shows."""
    code, login, decided = (form["code"] if form else code)[:32], None, None
    try:
        if form and form["intent"] in ("confirm", "deny"):
            decided = form["intent"]
            secret = request.cookies[cookies.SESSION] if decided == "confirm" else None
            device_logins.decide_login(context, code, secret)
        elif code:
            login = device_logins.waiting_login(context, code)
    except RefusalError as refusal:
        return page("device", STATUS[refusal.code], code=code, login=None, decided=None, refusal=refusal)
    return page("device", code=code, login=login, decided=decided, refusal=None)


@pages.form("/account")
def account(context: RequestContext, form: Form | None) -> Response:
    """It shows one's grants and sessions. Its form ends the session that it names, or else this one."""
    if form is None:
        sessions = own_sessions.list_sessions(context, request.cookies[cookies.SESSION])
        return page("account", actor=context.actor, sessions=sessions)
    if form["end"]:
        own_sessions.end_session(context, form["end"])
        return see_other(url("account", **Flash.SESSION_ENDED.parameters("")))
    console_sessions.sign_out(context.service, request.cookies[cookies.SESSION])
    response = see_other(url("sign_in"))
    response.delete_cookie(cookies.SESSION)
    return response


def _sign_in_page(refusal: RefusalError | None = None) -> Response:
    visit = request.cookies.get(cookies.VISIT) or secrets.token_urlsafe(32)
    status = STATUS[refusal.code] if refusal else HTTPStatus.OK
    response = page(
        "sign_in",
        status,
        refusal=refusal,
        proof=cookies.proof_of(visit, cookies.VISIT),
        choices=browser_logins.sign_in_choices(current_service()),
        onward=request.args.get("next"),
    )
    cookies.set_cookie(response, cookies.VISIT, visit)
    return response


def _destination() -> str:
    asked = request.args.get("next", "")
    return request.script_root + asked if _LOCAL_ADDRESS.fullmatch(asked) else url("home")
