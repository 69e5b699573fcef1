"""Listing, reading, writing and deleting an admin's records: issuers, secret stores and webhooks."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, TypeVar

from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action, Event
from varstack.model.changes.change_set import ChangeSet, RecordWrite
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.model.stamps import Stamp
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.views.base import Page, View, fields_of
from varstack.operations.views.writes import Nothing, Written
from varstack.store.state.records import Records, StoredRecord
from varstack.store.state.snapshot import Snapshot

T = TypeVar("T")
V = TypeVar("V", bound=View)
_NOT_SETTINGS = ("name", "revision", "actor", "at")
_NO_STAMP = Stamp(0, "", datetime.fromtimestamp(0, UTC))


@dataclass(frozen=True, slots=True)
class AdminRecords(Generic[T, V]):
    """The operations on one kind of record. `view` must omit credentials, since the audit keeps it."""

    noun: str
    records: Records[T]
    view: Callable[[str, T, Stamp], V]
    put_action: Action
    delete_action: Action

    def page(self, context: RequestContext, paging: Paging) -> Page[V]:
        context.actor.require(Permission.ADMINISTER)
        return paging.page(
            self.records.after(context.snapshot, paging.after(Word, "")),
            lambda record: record.name,
            self._view,
        )

    def get(self, context: RequestContext, name: str) -> V:
        return self._view(self.require(context, name))

    def require(self, context: RequestContext, name: str) -> StoredRecord[T]:
        """The record, with its credentials."""
        context.actor.require(Permission.ADMINISTER)
        return self._require(context.snapshot, name)

    def put(
        self,
        context: RequestContext,
        name: str,
        settle: Callable[[T | None], tuple[T, bool]],
        options: WriteOptions,
    ) -> Written[V]:
        """Save a record. `settle` makes the new settings from the old, and says if equal ones count."""
        context.actor.require(Permission.ADMINISTER)

        def build(snapshot: Snapshot) -> ChangeSet:
            before = self.records.get(snapshot, name)
            settings, always = settle(before.settings if before else None)
            if before and before.settings == settings and not always:
                return ChangeSet()
            return self._change(self.put_action, name, before, settings)

        def revision(snapshot: Snapshot) -> int | None:
            before = self.records.get(snapshot, name)
            return before.stamp.revision if before else None

        def view(write: PendingWrite) -> V:
            written = [record_write.content for record_write in write.changes.records if record_write.content]
            if not written:
                return self._view(self._require(write.snapshot, name))
            return self.view(name, self.records.decode(written[0]), write.draft.stamp)

        return apply(context, build, options, WriteTarget(revision, view))

    def delete(self, context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
        context.actor.require(Permission.ADMINISTER)

        def build(snapshot: Snapshot) -> ChangeSet:
            return self._change(self.delete_action, name, self._require(snapshot, name), None)

        resource = WriteTarget(
            lambda snapshot: self._require(snapshot, name).stamp.revision, lambda _: Nothing()
        )
        return apply(context, build, options, resource)

    def _change(
        self, action: Action, name: str, before: StoredRecord[T] | None, after: T | None
    ) -> ChangeSet:
        old, new = self._audited(name, before.settings if before else None), self._audited(name, after)
        content = None if after is None else self.records.encode(after)
        event = Event(action, subject=name, before=old, after=new)
        return ChangeSet(records=(RecordWrite(self.records.kind, name, content, event, after),))

    def _audited(self, name: str, settings: T | None) -> object:
        if settings is None:
            return None
        shown = fields_of(self.view(name, settings, _NO_STAMP))
        return {field: value for field, value in shown.items() if field not in _NOT_SETTINGS}

    def _require(self, snapshot: Snapshot, name: str) -> StoredRecord[T]:
        if record := self.records.get(snapshot, name):
            return record
        raise RefusalError(Code.NOT_FOUND, f'There is no {self.noun} "{name}".')

    def _view(self, record: StoredRecord[T]) -> V:
        return self.view(record.name, record.settings, record.stamp)
