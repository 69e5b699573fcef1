"""From an issuer's verified claims to a session, for a job or a person alike."""

import json
from datetime import UTC, datetime, timedelta

from varstack.model.access.grants import Actor, SignIn
from varstack.model.access.issuers import Claims, Issuer, audited_claims
from varstack.model.names import MAX_NAME_LENGTH
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import Service
from varstack.providers.oidc import IssuerKeys
from varstack.store.access.sessions import Client, Grantor, save_session
from varstack.store.state.records import ISSUERS, StoredRecord
from varstack.store.store import Store

_ID_LENGTH = 24


def keys_of(service: Service, record: StoredRecord[Issuer]) -> IssuerKeys:
    """An issuer's cached keys. Changing the issuer drops them, so a withdrawn key ends at once."""
    return service.issuer_keys.setdefault((record.name, record.stamp.revision), IssuerKeys(record.settings))


def actor_for_claims(store: Store, record: StoredRecord[Issuer], claims: Claims) -> Actor:
    """The actor for verified claims. Its id rests on the subject alone, since a name may change."""
    issuer, audited = record.settings, audited_claims(claims)
    subject = json.dumps([issuer.issuer, claims.get("sub")], default=str).encode()
    identity = store.signer.sign("identity", subject)[:_ID_LENGTH]
    return Actor(
        identity,
        f"{record.name}:{audited.get('person') or audited.get('subject')}"[:MAX_NAME_LENGTH],
        issuer.grants_for(claims),
        datetime.now(UTC) + timedelta(seconds=issuer.lifetime_seconds),
        audited,
        SignIn(record.name, identity, issuer.matched(claims)),
    )


def store_session(
    store: Store, record: StoredRecord[Issuer], actor: Actor, hashed: str, client: Client
) -> None:
    if not save_session(
        store, actor, hashed, Grantor.record(ISSUERS.kind, record.name, record.stamp.revision), client
    ):
        raise RefusalError(Code.UNAVAILABLE, "The service's settings changed while you signed in. Try again.")
