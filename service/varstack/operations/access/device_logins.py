"""`varstack login`, as in RFC 8628: a command line shows a code, and a person confirms it in the console."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from msgspec.structs import asdict

from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import SESSION_PREFIX, new_secret
from varstack.operations.access.console_sessions import hash_of
from varstack.operations.context import RequestContext, Service
from varstack.operations.views.issuers import DeviceCode, DeviceToken, login_view
from varstack.store.access import device_logins
from varstack.store.access.device_logins import DeviceLogin
from varstack.store.access.sessions import Client, Grantor, drop_session, save_session, session_with_hash

WAIT = timedelta(minutes=10)
LIFETIME = timedelta(hours=8)
POLL_SECONDS = 1
# With no vowels it spells no word, and no two look alike.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_LENGTH = 8


def start_login(service: Service, console_url: str, address: str | None) -> DeviceCode:
    service.throttle.ration(f"login from {address}")
    service.store.check_ready()
    device_code = secrets.token_urlsafe(32)
    user_code = _spelt("".join(secrets.choice(_LETTERS) for _ in range(_LENGTH)))
    login = DeviceLogin(user_code, address, datetime.now(UTC) + WAIT)
    device_logins.save_device_login(service.store.database, _hashed(service, device_code), login)
    page = f"{console_url}/device"
    return DeviceCode(device_code, user_code, page, f"{page}?code={user_code}", WAIT.seconds, POLL_SECONDS)


def waiting_login(context: RequestContext, typed: str) -> DeviceLogin:
    context.service.throttle.ration(f"code by {context.actor.id}")
    if device_login := device_logins.undecided_login(context.store.database, _spelt(typed)):
        return device_login
    raise _no_such_code()


def decide_login(context: RequestContext, typed: str, session_secret: str | None) -> None:
    """Give the command line the rights of the console's session. With no session, it is denied."""
    user_code = waiting_login(context, typed).user_code
    confirmed_by = hash_of(context.service, session_secret) if session_secret else None
    if not device_logins.decide_login(context.store.database, user_code, confirmed_by):
        raise _no_such_code()


def finish_login(service: Service, device_code: str) -> DeviceToken:
    """Give a confirmed login's token, once. It lasts no longer than the confirming session would."""
    store, hashed = service.store, _hashed(service, device_code)
    store.check_ready()
    login = device_logins.login_with_hash(store.database, hashed)
    if login and not (login.confirmed_by or login.denied):
        raise _oauth_error(Code.AUTHORIZATION_PENDING, "Nobody has confirmed the code yet.")
    if not (login and device_logins.take_login(store.database, hashed)):
        raise _oauth_error(Code.EXPIRED_TOKEN, "The code has expired, or was used already. Log in again.")
    person = session_with_hash(store, login.confirmed_by) if login.confirmed_by else None
    if person and person.expires_at and login.confirmed_by:
        actor = replace(person, expires_at=min(person.expires_at, datetime.now(UTC) + LIFETIME))
        token = new_secret(SESSION_PREFIX)
        if save_session(
            store, actor, store.signer.token(token), Grantor.session(login.confirmed_by), Client.COMMAND_LINE
        ):
            seconds = round(((actor.expires_at or person.expires_at) - datetime.now(UTC)).total_seconds())
            return DeviceToken(
                **asdict(login_view(token, actor)),
                access_token=token,
                token_type="Bearer",
                expires_in=seconds,
            )
    raise _oauth_error(Code.ACCESS_DENIED, "The login was denied in the console, or that session has ended.")


def _oauth_error(code: Code, detail: str) -> RefusalError:
    """A refusal that also has the `error` of RFC 8628."""
    return RefusalError(code, detail, members={"error": code.value})


def log_out(context: RequestContext, token: str) -> None:
    if not drop_session(context.store, context.store.signer.token(token)):
        detail = "This token is not from a login, so it stays. An admin can revoke it."
        raise RefusalError(Code.INVALID_REQUEST, detail)


def _spelt(typed: str) -> str:
    letters = "".join(letter for letter in typed.upper() if letter.isalnum())
    return f"{letters[: _LENGTH // 2]}-{letters[_LENGTH // 2 :]}"


def _hashed(service: Service, device_code: str) -> str:
    return service.store.signer.sign("device code", device_code.encode())


def _no_such_code() -> RefusalError:
    return RefusalError(
        Code.NOT_FOUND, "No login waits with this code. Check it, or run varstack login again."
    )
