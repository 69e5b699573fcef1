"""What an admin does alike with issuers and secret stores: list, read, write and delete them by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action, Event
from varstack.model.refusals import Code, RefusalError
from varstack.model.stamps import Stamp
from varstack.operations.changes.apply import PendingWrite, WriteOptions, perform
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.views.base import Page, View, fields_of
from varstack.operations.views.writes import Nothing, Written
from varstack.store.access.sessions import end_sessions
from varstack.store.state.records import Record, Records
from varstack.store.state.snapshot import Snapshot

T = TypeVar("T")
V = TypeVar("V", bound=View)
_NOT_SETTINGS = ("name", "revision", "actor", "at")


@dataclass(frozen=True, slots=True)
class AdminRecords(Generic[T, V]):
    """`view` must leave out credentials: it is also what the audit trail keeps."""

    noun: str
    records: Records[T]
    view: Callable[[str, T, Stamp], V]
    put_action: Action
    delete_action: Action

    def page(self, context: RequestContext, paging: Paging) -> Page[V]:
        context.actor.require(Permission.ADMINISTER)
        return paging.page(
            self.records.after(context.snapshot, paging.after(Word, "")), lambda found: found.name, self._view
        )

    def get(self, context: RequestContext, name: str) -> V:
        context.actor.require(Permission.ADMINISTER)
        return self._view(self._require(context.snapshot, name))

    def put(
        self,
        context: RequestContext,
        name: str,
        settle: Callable[[T | None], tuple[T, bool]],
        options: WriteOptions,
    ) -> Written[V]:
        """`settle` makes the new settings from the old, and says if equal ones count as a change."""
        context.actor.require(Permission.ADMINISTER)

        def plan(write: PendingWrite) -> V:
            before = self.records.get(write.snapshot, name)
            write.expect(before.stamp if before else None)
            settings, always = settle(before.settings if before else None)
            if before and before.settings == settings and not always:
                return self._view(before)
            after = Record(name, settings, write.draft.stamp)
            self._draft(write, self.put_action, name, before, after)
            return self._view(after)

        return perform(context, options, plan)

    def delete(self, context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
        context.actor.require(Permission.ADMINISTER)

        def plan(write: PendingWrite) -> Nothing:
            before = self._require(write.snapshot, name)
            write.expect(before.stamp)
            self._draft(write, self.delete_action, name, before, None)
            return Nothing()

        return perform(context, options, plan)

    def grantor(self, name: str) -> str:
        """What the sessions that a record grants are kept under. They end when it changes."""
        return f"{self.records.kind}/{name}"

    def _draft(
        self,
        write: PendingWrite,
        action: Action,
        name: str,
        before: Record[T] | None,
        after: Record[T] | None,
    ) -> None:
        write.events.append(
            Event(action, subject=name, before=self._audited(before), after=self._audited(after))
        )
        write.other_rows.append(
            lambda transaction: self.records.save(transaction, name, after.settings if after else None)
        )
        write.other_rows.append(lambda transaction: end_sessions(transaction, self.grantor(name)))

    def _audited(self, record: Record[T] | None) -> object:
        if record is None:
            return None
        return {
            name: value for name, value in fields_of(self._view(record)).items() if name not in _NOT_SETTINGS
        }

    def _require(self, snapshot: Snapshot, name: str) -> Record[T]:
        if found := self.records.get(snapshot, name):
            return found
        raise RefusalError(Code.NOT_FOUND, f'There is no {self.noun} "{name}".')

    def _view(self, record: Record[T]) -> V:
        return self.view(record.name, record.settings, record.stamp)
