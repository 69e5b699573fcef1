"""What the audit trail records of a write."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from varstack.model.sets.entries import Entry


class Action(StrEnum):
    MODULE_UPLOAD = "module.upload"
    ENVIRONMENT_CREATE = "environment.create"
    ENVIRONMENT_UPDATE = "environment.update"
    ENVIRONMENT_DELETE = "environment.delete"
    SET_CREATE = "set.create"
    SET_UPDATE = "set.update"
    SET_DELETE = "set.delete"
    SET_IMPORT = "set.import"
    SET_ROLLBACK = "set.rollback"
    SET_PURGE = "set.purge"
    OUTPUTS_PUBLISH = "outputs.publish"
    OUTPUTS_WITHDRAW = "outputs.withdraw"
    OUTPUTS_PURGE = "outputs.purge"
    RULES_PUT = "rules.put"
    RULES_DELETE = "rules.delete"
    TOKEN_CREATE = "token.create"
    TOKEN_REVOKE = "token.revoke"
    ISSUER_PUT = "issuer.put"
    ISSUER_DELETE = "issuer.delete"
    SECRET_STORE_PUT = "secret_store.put"
    SECRET_STORE_DELETE = "secret_store.delete"
    WEBHOOK_PUT = "webhook.put"
    WEBHOOK_DELETE = "webhook.delete"
    PROPOSAL_OPEN = "proposal.open"
    PROPOSAL_APPROVE = "proposal.approve"
    PROPOSAL_REJECT = "proposal.reject"
    PROPOSAL_WITHDRAW = "proposal.withdraw"
    PROPOSAL_STALE = "proposal.stale"
    PROPOSAL_EXPIRE = "proposal.expire"
    KEYS_ROTATE = "keys.rotate"
    DATABASE_RESTORE = "database.restore"


@dataclass(frozen=True, slots=True)
class EntryChange:
    variable: str
    before: Entry | None
    after: Entry | None


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that a write did.

    `subject` names a version, run, token, issuer, secret store, webhook or proposal. `before` and `after` are
    its settings, which are kept in the clear and so hold no secret. `inheritable`: descendants may see it.
    """

    action: Action
    environment: str | None = None
    set: str | None = None
    module: str | None = None
    subject: str | None = None
    before: object = None
    after: object = None
    changes: tuple[EntryChange, ...] = ()
    inheritable: bool = True


@dataclass(frozen=True, slots=True)
class Author:
    """Who made a request."""

    id: str
    name: str
    claims: Mapping[str, str] | None
    request_id: str


@dataclass(frozen=True, slots=True)
class Oversight:
    """How a write passed review: as a proposal that others approved, or as an admin's emergency."""

    proposal: str | None = None
    approvers: tuple[str, ...] = ()
    emergency: bool = False


UNREVIEWED = Oversight()


@dataclass(frozen=True, slots=True)
class AuditRecord:
    """An event as the trail holds it. `sensitive` names its variables that are sensitive by now."""

    revision: int
    position: int
    at: datetime
    author: Author
    message: str | None
    forced: bool
    event: Event
    sensitive: frozenset[str] = frozenset()
    oversight: Oversight = UNREVIEWED


@dataclass(frozen=True, slots=True)
class AuditFilters:
    """The filters of an audit search. `since` is inclusive and `until` exclusive. `revealed` is for reads."""

    actor: str | None = None
    action: str | None = None
    set: str | None = None
    module: str | None = None
    variable: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    revealed: bool | None = None
