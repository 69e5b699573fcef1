"""Views of the audit trail and the read log."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from varstack.model.access.grants import Actor, Permission
from varstack.model.audit.events import Action, AuditRecord, EntryChange
from varstack.model.audit.reads import Read, ReadAction
from varstack.operations.views.base import View
from varstack.operations.views.paths import PathChange, changed_paths
from varstack.operations.views.sets import EntryView, entry_view


class CopySource(View, frozen=True):
    environment: str
    set: str
    variable: str


class EntryChangeView(View, frozen=True):
    """A side is null where there was no entry. `copy_of` is for those who may read where it came from."""

    variable: str
    before: EntryView | None
    after: EntryView | None
    copy_of: CopySource | None = None
    renamed_from: str | None = None
    paths: list[PathChange] | None = None


class ProposedChange(View, frozen=True):
    """One thing that a write would do, as its audit item will have it."""

    action: Action
    environment: str | None
    set: str | None
    module: str | None
    subject: str | None
    before: Any
    after: Any
    changes: list[EntryChangeView]


class AuditItem(View, frozen=True):
    """One thing that a write did. A write to several sets has an item for each, under one revision.

    `subject` is the version, token, issuer, secret store, webhook or proposal. `before` and `after` are the
    settings of what was written, and `changes` its entries. If it was a `proposal`, `actor` is its author.
    """

    revision: int
    at: datetime
    actor: str
    actor_id: str
    claims: Mapping[str, str] | None
    action: Action
    environment: str | None
    set: str | None
    module: str | None
    subject: str | None
    message: str | None
    forced: bool
    request_id: str
    before: Any
    after: Any
    changes: list[EntryChangeView]
    proposal: str | None
    approvers: tuple[str, ...]
    emergency: bool


class OriginView(View, frozen=True):
    """Where a value that was read came from. `kind` is `unset` where it had none."""

    kind: str
    environment: str | None = None
    name: str | None = None
    secret_version: int | str | None = None


class ReadItem(View, frozen=True):
    """One answer that was given. `revealed` says that it held a sensitive or ephemeral value.

    `tfvars` says that it held the final values, as a report may too.
    """

    at: datetime
    actor: str
    actor_id: str
    claims: Mapping[str, str] | None
    action: ReadAction
    environment: str | None
    module: str | None
    version: str | None
    revision: int
    revealed: bool
    valid: bool
    request_id: str
    variables: dict[str, OriginView]
    tfvars: bool = False


class Verification(View, frozen=True):
    """`head` is the chain's newest link: keep it elsewhere, and send it back later as `?head=`.

    If a row was tampered with, `revision` is the first revision that fails, else the newest.
    """

    ok: bool
    head: str
    revision: int
    detail: str
    head_revision: int | None = None


def entry_change_view(change: EntryChange, sensitive: bool, actor: Actor) -> EntryChangeView:
    name, written = change.variable, change.after
    before, after = (entry_view(entry, sensitive) if entry else None for entry in (change.before, written))
    origin = written.copied_from if written else None
    source = CopySource(*origin) if origin and actor.may(Permission.READ, origin.environment) else None
    renamed_from = written.renamed_from if written and written.renamed_from != name else None
    return EntryChangeView(name, before, after, source, renamed_from, changed_paths(name, before, after))


def audit_item(record: AuditRecord, actor: Actor) -> AuditItem:
    event, author = record.event, record.author
    changes = [
        entry_change_view(change, change.variable in record.sensitive, actor) for change in event.changes
    ]
    return AuditItem(
        record.revision,
        record.at,
        author.name,
        author.id,
        author.claims,
        event.action,
        event.environment,
        event.set,
        event.module,
        event.subject,
        record.message,
        record.forced,
        author.request_id,
        event.before,
        event.after,
        changes,
        record.oversight.proposal,
        record.oversight.approvers,
        record.oversight.emergency,
    )


def read_item(read: Read) -> ReadItem:
    origins = {**read.origins.by_variable, **read.exceptions}
    return ReadItem(
        read.at,
        read.author.name,
        read.author.id,
        read.author.claims,
        read.action,
        read.environment,
        read.module,
        read.version,
        read.revision,
        read.revealed,
        read.valid,
        read.author.request_id,
        {
            name: OriginView(origin.kind, origin.environment, origin.set, origin.secret_version)
            for name, origin in origins.items()
        },
        read.with_tfvars,
    )
