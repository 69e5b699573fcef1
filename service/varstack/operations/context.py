"""What an operation runs in: the process's service, and one caller's request."""

import random
from dataclasses import dataclass, field, replace
from datetime import datetime

from varstack.caching import Cache
from varstack.engine.limits import Limits
from varstack.lazy import cached_property
from varstack.model.access.grants import Actor, Grant, Role
from varstack.model.audit.events import Author
from varstack.model.refusals import Code, RefusalError
from varstack.operations.secret_logins import Logins
from varstack.operations.throttling import Throttle
from varstack.providers.oidc import IssuerKeys
from varstack.store.state.expiring import past_snapshot
from varstack.store.state.history import revision_exists, revision_served_at
from varstack.store.state.snapshot import Snapshot
from varstack.store.store import Head, Store

CACHED_ISSUERS = 100
CACHED_SECRET_STORES = 1000


@dataclass(frozen=True)
class Service:
    """What one process shares between its requests."""

    store: Store
    issuer_keys: Cache[tuple[str, int], IssuerKeys] = field(default_factory=lambda: Cache(CACHED_ISSUERS))
    logins: Cache[str, Logins] = field(default_factory=lambda: Cache(CACHED_SECRET_STORES))
    throttle: Throttle = field(default_factory=Throttle)


@dataclass(frozen=True)
class RequestContext:
    """One request. All that it reads is as of `head`, which was fixed when it began."""

    service: Service
    actor: Actor
    request_id: str
    head: Head

    @property
    def store(self) -> Store:
        return self.service.store

    @property
    def limits(self) -> Limits:
        return self.service.store.limits

    @property
    def author(self) -> Author:
        return Author(self.actor.id, self.actor.name, self.actor.claims, self.request_id)

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.store, self.head)

    def at_head(self, head: Head) -> "RequestContext":
        """The same request, seeing a newer head."""
        return self if head == self.head else replace(self, head=head)

    def previewing(self) -> "RequestContext":
        """The same request as a dry run, for which the right to read is enough."""
        return replace(self, actor=replace(self.actor, previewing=True))

    def snapshot_at(self, revision: int | None, at: datetime | None = None) -> Snapshot:
        """The state at a revision or a time, or now if neither is given."""
        if at is not None:
            revision = revision_served_at(self.store, at)
            if revision is None or revision >= self.head.revision:
                return self.snapshot
            return past_snapshot(self.store, self.head, revision, at)
        if revision is None or revision == self.head.revision:
            return self.snapshot
        if revision > self.head.revision:
            detail = f"There is no revision {revision} yet. The newest is {self.head.revision}."
            raise RefusalError(Code.REVISION_NOT_FOUND, detail)
        if revision and not revision_exists(self.store, revision):
            detail = f"There is no revision {revision}. If there was, it was lost when a backup was restored."
            raise RefusalError(Code.REVISION_NOT_FOUND, detail)
        return Snapshot(self.store, self.head, revision)


def new_request_id() -> str:
    """A request's id, which need only be unique. Python seeds `random` anew in each forked worker."""
    return random.randbytes(12).hex()


def operator_context(service: Service, name: str = "operator") -> RequestContext:
    """The context of someone who has the database and the keys, and so needs no token."""
    return RequestContext(
        service, Actor(name, name, (Grant(Role.ADMIN),)), new_request_id(), service.store.head()
    )
