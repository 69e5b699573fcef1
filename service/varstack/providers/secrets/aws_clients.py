"""boto3's clients, cached for each store with a role's temporary credentials. No secret is cached."""

import logging
import threading
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import boto3
from botocore.config import Config

from varstack.caching import Cache
from varstack.model.secrets.stores import SecretStore, StoreKind

# Below this level it logs the body of each reply.
logging.getLogger("botocore").setLevel(logging.WARNING)

_SERVICES = {StoreKind.SECRETS_MANAGER: "secretsmanager", StoreKind.PARAMETER_STORE: "ssm"}
_AWS_DOMAINS = (".amazonaws.com", ".amazonaws.com.cn", ".api.aws")
_RENEW_BEFORE = timedelta(minutes=5)
_KEPT_CLIENTS = 100


class _CachedClient(NamedTuple):
    client: Any
    until: datetime | None = None


_kept: Cache[SecretStore, _CachedClient] = Cache(_KEPT_CLIENTS)
_sessions: Cache[None, Any] = Cache(1)
# Threads may share a client, but not the session that makes it.
_making = threading.Lock()


def client_of(store: SecretStore) -> Any:
    """The store's client. Raises botocore's errors."""
    kept = _kept.get(store)
    if not kept or (kept.until and kept.until < datetime.now(UTC)):
        kept = _kept.put(store, _connect(store))
    return kept.client


def forget_client(store: SecretStore) -> None:
    """Drop a client after a failure, so that corrected credentials are looked up afresh."""
    _kept.put(store, _CachedClient(None, datetime.now(UTC) - _RENEW_BEFORE))


def _connect(store: SecretStore) -> _CachedClient:
    service, auth, endpoint = _SERVICES[store.kind], store.auth, store.endpoint_url
    if not auth.role_arn:
        return _CachedClient(_client(store, service, endpoint, auth.access_key_id, auth.secret_access_key))
    # One of AWS's endpoints serves one service. Any other host stands in for all of AWS.
    is_of_aws = (urlsplit(endpoint or "").hostname or "").endswith(_AWS_DOMAINS)
    sts = _client(store, "sts", None if is_of_aws else endpoint)
    lent = sts.assume_role(RoleArn=auth.role_arn, RoleSessionName="varstack")["Credentials"]
    keys = (lent["AccessKeyId"], lent["SecretAccessKey"], lent["SessionToken"])
    return _CachedClient(_client(store, service, endpoint, *keys), lent["Expiration"] - _RENEW_BEFORE)


def _client(store: SecretStore, service: str, endpoint: str | None, *keys: str | None) -> Any:
    """With no `keys`, it has the service's own credentials."""
    seconds = store.timeout_seconds
    config = Config(connect_timeout=seconds, read_timeout=seconds, retries={"total_max_attempts": 1})
    names = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")
    with _making:
        session = _sessions.get(None) or _sessions.put(None, boto3.Session())
        return session.client(
            service,
            store.region,
            endpoint_url=endpoint,
            config=config,
            **dict(zip(names, keys, strict=False)),
        )
