"""The webhooks' outbox. An event is queued in its write's transaction, so only a saved write has one."""

import secrets
from collections.abc import Sequence

import msgspec

from varstack.model.audit.events import Event
from varstack.model.dependencies import EnvironmentKey, dependent_environments
from varstack.model.review.proposal import Proposal, ProposalState
from varstack.model.runs.run import Run
from varstack.model.webhooks.notices import ChangeData, Notice, ProposalData, RunData
from varstack.model.webhooks.webhook import EventType, Webhook
from varstack.operations.changes.check import reach
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.changes.proposals import oversight_of
from varstack.store.jobs import Job, add_job
from varstack.store.state.records import StoredRecord
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.transaction import Transaction
from varstack.store.webhooks import WEBHOOKS

ANNOUNCEMENT = "webhook_announcement"


class Announcement(msgspec.Struct, frozen=True):
    """A job's payload. `affected` is worked out later: within `reach`, and since the revision `previous`."""

    notice: Notice
    webhooks: list[str]
    previous: int
    reach: list[str]


def announce(transaction: Transaction, write: PendingWrite, proposal: Proposal | None) -> None:
    """Queue a write's events. `proposal` is as the write leaves it."""
    webhooks = WEBHOOKS.after(write.snapshot)
    for kind, data in _events(write, proposal) if webhooks else ():
        reached = (
            sorted({*reach(write), *data.environments}) if isinstance(data, ChangeData) else data.environments
        )
        _put_aside(transaction, webhooks, kind, data, reached)


def announce_expiry(transaction: Transaction, events: Sequence[Event]) -> None:
    snapshot, stamp = Snapshot(transaction.store, transaction.head), transaction.stamp
    if webhooks := WEBHOOKS.after(snapshot):
        data = ChangeData(
            revision=stamp.revision,
            actor=stamp.actor,
            message=None,
            forced=False,
            emergency=False,
            proposal=None,
            approvers=(),
            environments=sorted({event.environment for event in events if event.environment}),
        )
        reached = sorted(dependent_environments(snapshot, set(map(EnvironmentKey, data.environments))))
        _put_aside(transaction, webhooks, EventType.CHANGE_APPLIED, data, reached)


def run_announcement(snapshot: Snapshot, run: Run) -> Job | None:
    """The job that announces a finished run, if any webhook wants it. It is saved with the run's end."""
    assert run.ended_at, "only a finished run is announced"
    names = _subscribers(WEBHOOKS.after(snapshot), EventType.RUN_FINISHED, [run.environment])
    data = RunData(
        id=run.id,
        environment=run.environment,
        module=run.module,
        version=run.values.version,
        command=run.command,
        revision=run.values.revision,
        status=run.status(run.ended_at),
        exit_status=run.exit_status,
        partial=run.partial,
        actor=run.author.name,
        commit=run.commit,
    )
    notice = Notice(EventType.RUN_FINISHED, run.ended_at, data)
    return _job(Announcement(notice, names, snapshot.revision, [run.environment])) if names else None


def _put_aside(
    transaction: Transaction,
    webhooks: Sequence[StoredRecord[Webhook]],
    kind: EventType,
    data: ChangeData | ProposalData,
    reached: list[str],
) -> None:
    if names := _subscribers(webhooks, kind, reached):
        notice = Notice(kind, transaction.stamp.at, data)
        add_job(transaction.connection, _job(Announcement(notice, names, transaction.head.revision, reached)))


def _subscribers(webhooks: Sequence[StoredRecord[Webhook]], kind: EventType, reached: list[str]) -> list[str]:
    return [
        webhook.name
        for webhook in webhooks
        if kind in webhook.settings.events
        and ("*" in webhook.settings.environments or webhook.settings.watched(reached))
    ]


def _job(announcement: Announcement) -> Job:
    due_at = announcement.notice.timestamp
    return Job(new_event_id(), ANNOUNCEMENT, ANNOUNCEMENT, due_at, msgspec.to_builtins(announcement))


def new_event_id() -> str:
    return f"msg_{secrets.token_hex(12)}"


def _events(
    write: PendingWrite, proposal: Proposal | None
) -> list[tuple[EventType, ChangeData | ProposalData]]:
    """The events of a write. A token, an issuer or a webhook changes no value, and makes none."""
    if proposal and write.is_proposal:
        return [(EventType.PROPOSAL_OPENED, _proposal_data(proposal))]
    events: list[tuple[EventType, ChangeData | ProposalData]] = []
    if write.draft.changed_stores or any(event.environment or event.module for event in write.events):
        events.append((EventType.CHANGE_APPLIED, _change_data(write)))
    if proposal and proposal.state is not ProposalState.OPEN:
        events.append((EventType.PROPOSAL_CLOSED, _proposal_data(proposal)))
    return events


def _change_data(write: PendingWrite) -> ChangeData:
    oversight = oversight_of(write)
    return ChangeData(
        revision=write.draft.stamp.revision,
        actor=write.context.actor.name,
        message=write.options.message,
        forced=write.options.is_forced,
        emergency=oversight.emergency,
        proposal=oversight.proposal,
        approvers=oversight.approvers,
        environments=sorted({event.environment for event in write.events if event.environment}),
    )


def _proposal_data(proposal: Proposal) -> ProposalData:
    return ProposalData(
        id=proposal.id,
        state=proposal.state,
        author=proposal.author.name,
        environments=proposal.environments,
        message=proposal.message,
        forced=proposal.forced,
        closed_by=proposal.closing.actor.name if proposal.closing else None,
    )
