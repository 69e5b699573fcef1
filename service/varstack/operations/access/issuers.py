"""Managing OIDC issuers, and signing in with their tokens."""

import secrets
from datetime import UTC, datetime, timedelta

from varstack.model.access.grants import Actor
from varstack.model.access.issuers import Issuer, audited_claims
from varstack.model.audit.events import Action
from varstack.model.names import MAX_NAME_LENGTH
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import SESSION_PREFIX, new_secret
from varstack.operations.admin.records import AdminRecords
from varstack.operations.changes.options import WriteOptions
from varstack.operations.context import RequestContext, Service
from varstack.operations.views.issuers import IssuerView, Login, issuer_view
from varstack.operations.views.writes import Written
from varstack.providers.oidc import IssuerKeys, Jwt, read_jwt
from varstack.store.access.sessions import save_session
from varstack.store.state.records import Record, Records
from varstack.store.state.snapshot import Snapshot
from varstack.store.store import Store

ISSUERS = Records("issuer", Issuer)
_ATTEMPTS = 20

issuers = AdminRecords("issuer", ISSUERS, issuer_view, Action.ISSUER_PUT, Action.ISSUER_DELETE)


def put_issuer(
    context: RequestContext, name: str, issuer: Issuer, options: WriteOptions
) -> Written[IssuerView]:
    """The issuer is not contacted until one of its tokens is presented."""
    return issuers.put(context, name, lambda _before: (issuer, False), options)


def log_in(service: Service, text: str, address: str | None) -> Login:
    """It makes no revision. The login ends early if its issuer changes, or its id is revoked."""
    try:
        jwt = read_jwt(text)
        record = _vouching(service, jwt)
    except RefusalError as refusal:
        if refusal.code in (Code.UNAUTHORIZED, Code.FORBIDDEN):
            raise service.throttle.answer(refusal, address) from None
        raise
    claims = audited_claims(jwt.claims)
    holder = claims.get("repository") or claims.get("subject")
    login = Login(
        token=new_secret(SESSION_PREFIX),
        id=secrets.token_hex(8),
        name=f"{record.name}:{holder}"[:MAX_NAME_LENGTH] if holder else record.name,
        grants=record.settings.grants_for(jwt.claims),
        expires_at=datetime.now(UTC) + timedelta(seconds=record.settings.lifetime_seconds),
        claims=claims,
    )
    _keep(service.store, login, record)
    return login


def _vouching(service: Service, jwt: Jwt) -> Record[Issuer]:
    """The first issuer, by name, that signed it and has a rule for it."""
    for record in _addressed(service.store, jwt):
        _keys_of(service, record).verify(jwt)
        if record.settings.grants_for(jwt.claims):
            return record
    subject = audited_claims(jwt.claims).get("subject", "")
    raise RefusalError(
        Code.FORBIDDEN,
        f'The JWT is valid, but no rule of its issuer matches its claims. Its subject is "{subject}".',
    )


def _addressed(store: Store, jwt: Jwt) -> list[Record[Issuer]]:
    known = ISSUERS.after(Snapshot(store, store.head()))
    named = [record for record in known if record.settings.issuer == jwt.claims.get("iss")]
    if not named:
        detail = 'The JWT\'s issuer is not trusted. An admin can add its "iss" with PUT /v1/issuers/{name}.'
        raise RefusalError(Code.UNAUTHORIZED, detail)
    if addressed := [record for record in named if jwt.is_for(record.settings.audience)]:
        return addressed
    detail = "The JWT is for another audience. Ask for one with the audience that its issuer has here."
    raise RefusalError(Code.UNAUTHORIZED, detail)


def _keys_of(service: Service, record: Record[Issuer]) -> IssuerKeys:
    """Changing an issuer drops its keys, so an admin can stop trusting a withdrawn one at once."""
    return service.issuer_keys.keep((record.name, record.stamp.revision), IssuerKeys(record.settings))


def _keep(store: Store, login: Login, record: Record[Issuer]) -> None:
    actor = Actor(login.id, login.name, login.grants, login.expires_at, login.claims)
    hashed, grantor = store.signer.token(login.token), issuers.grantor(record.name)
    for _ in range(_ATTEMPTS):
        head = store.head()
        if ISSUERS.get(Snapshot(store, head), record.name) != record:
            break
        if save_session(store, actor, hashed, grantor, head.revision):
            return
    raise RefusalError(Code.UNAVAILABLE, "The service's settings changed while you signed in. Try again.")
