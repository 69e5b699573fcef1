"""Trading a job's OIDC token for a short-lived one of ours."""

import secrets
from dataclasses import replace

from varstack.model.access.issuers import Issuer, audited_claims
from varstack.model.names import MAX_NAME_LENGTH
from varstack.model.refusals import Code, RefusalError
from varstack.operations.access.authentication import SESSION_PREFIX, new_secret
from varstack.operations.access.claims import actor_for_claims, keys_of, store_session
from varstack.operations.context import Service
from varstack.operations.views.issuers import Login, login_view
from varstack.providers.oidc import Jwt, read_jwt
from varstack.store.access.sessions import Client
from varstack.store.state.records import ISSUERS, StoredRecord
from varstack.store.state.snapshot import Snapshot
from varstack.store.store import Store


def log_in(service: Service, text: str, address: str | None) -> Login:
    """Log a job in, with no revision. The login ends early if its issuer changes or its id is revoked."""
    with service.throttle.counting(address):
        jwt = read_jwt(text)
        record = _accepting_issuer(service, jwt)
    claims = audited_claims(jwt.claims)
    holder = claims.get("repository") or claims.get("subject")
    name = f"{record.name}:{holder}"[:MAX_NAME_LENGTH] if holder else record.name
    actor = replace(actor_for_claims(service.store, record, jwt.claims), id=secrets.token_hex(8), name=name)
    token = new_secret(SESSION_PREFIX)
    store_session(service.store, record, actor, service.store.signer.token(token), Client.JOB)
    return login_view(token, actor)


def _accepting_issuer(service: Service, jwt: Jwt) -> StoredRecord[Issuer]:
    """The first issuer, by name, that signed it and has a rule for it."""
    for record in _addressed(service.store, jwt):
        keys_of(service, record).verify(jwt)
        if record.settings.grants_for(jwt.claims):
            return record
    subject = audited_claims(jwt.claims).get("subject", "")
    raise RefusalError(
        Code.FORBIDDEN,
        f'The JWT is valid, but no rule of its issuer matches its claims. Its subject is "{subject}".',
    )


def _addressed(store: Store, jwt: Jwt) -> list[StoredRecord[Issuer]]:
    known = ISSUERS.after(Snapshot(store, store.head()))
    named = [record for record in known if record.settings.issuer == jwt.claims.get("iss")]
    if not named:
        detail = 'The JWT\'s issuer is not trusted. An admin can add its "iss" with PUT /v1/issuers/{name}.'
        raise RefusalError(Code.UNAUTHORIZED, detail)
    if addressed := [record for record in named if jwt.is_for(record.settings.audience)]:
        return addressed
    detail = "The JWT is for another audience. Ask for one with the audience that its issuer has here."
    raise RefusalError(Code.UNAUTHORIZED, detail)
