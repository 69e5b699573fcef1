"""The two jobs of an event: working out what each webhook is told, and telling it until it has heard."""

import time
from datetime import UTC, datetime
from http import HTTPStatus

import msgspec

from varstack.model.webhooks.notices import (
    MOST_AFFECTED,
    AffectedModule,
    ChangeData,
    Notice,
    ProposalData,
    RunData,
)
from varstack.model.webhooks.slack import slack_message
from varstack.model.webhooks.webhook import Delivery, Format, Webhook, next_try
from varstack.operations.changes.outbox import Announcement
from varstack.operations.context import Service, operator_context
from varstack.operations.resolution.affected import Comparison
from varstack.providers.http import UnreachableError
from varstack.providers.webhooks import post
from varstack.store.jobs import Job, ensure_job
from varstack.store.state.records import StoredRecord
from varstack.store.state.snapshot import Snapshot
from varstack.store.store import Store
from varstack.store.webhooks import WEBHOOKS, deliveries_before, queue_of, record_delivery

DELIVERY = "webhook_delivery"
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_GONE = (
    "The receiver answered 410, so it gets no more events until a test succeeds or the webhook is changed."
)


def fan_out(service: Service, job: Job) -> None:
    """Queue an event for each webhook. Each has its own queue, so a slow receiver delays no other."""
    store, announcement = service.store, msgspec.convert(job.payload, Announcement)
    notice, snapshot = announcement.notice, Snapshot(store, store.head())
    webhooks = [record for record in WEBHOOKS.after(snapshot) if record.name in announcement.webhooks]
    watched = {name for record in webhooks for name in record.settings.watched(announcement.reach)}
    data = notice.data
    affected: list[AffectedModule] | None = []
    if isinstance(data, ChangeData):
        # If working them out has failed every time, the event goes without them rather than not at all.
        affected = (
            None if job.is_last_try else _affected(service, data.revision, announcement.previous, watched)
        )
    for webhook in webhooks:
        if told := _for_webhook(webhook.settings, notice, affected):
            payload = {"id": job.id, "webhook": webhook.name, "notice": msgspec.to_builtins(told)}
            queue = queue_of(webhook.name)
            ensure_job(store.database, Job(f"{queue}/{job.id}", DELIVERY, queue, datetime.now(UTC), payload))


def deliver(service: Service, job: Job) -> datetime | None:
    store = service.store
    webhook = WEBHOOKS.get(Snapshot(store, store.head()), job.payload["webhook"])
    if webhook is None:
        return None
    event_id, notice, now = (
        job.payload["id"],
        msgspec.convert(job.payload["notice"], Notice),
        datetime.now(UTC),
    )
    # What the receiver last said holds for its other events too, until the webhook is saved again.
    for last in deliveries_before(store.database, webhook.name, None, 1):
        if last.at > webhook.stamp.at and last.status == HTTPStatus.GONE:
            unsent = Delivery(
                event_id,
                notice.type,
                job.tries,
                now,
                0,
                False,
                last.status,
                f"Not sent. {_GONE}",
                None,
                notice.revision,
            )
            record_delivery(store.database, webhook.name, unsent)
            return None
        if last.at > webhook.stamp.at and last.status in _BUSY and last.next_at and last.next_at > now:
            return last.next_at
    return send(store, webhook, event_id, notice, job.tries).next_at


def send(
    store: Store, record: StoredRecord[Webhook], event_id: str, notice: Notice, attempt: int | None
) -> Delivery:
    """One try, which is recorded. With no `attempt` it is the only one."""
    webhook, at, started = record.settings, datetime.now(UTC), time.monotonic()
    is_slack = webhook.format is Format.SLACK
    body = slack_message(notice, store.settings.public_url or webhook.console_url) if is_slack else notice
    try:
        status, pause = post(webhook, event_id, at, msgspec.json.encode(body))
        error = None if 200 <= status < 300 else f"The receiver answered {status}."
        if 300 <= status < 400:
            error = f"{error} No redirect is followed: give the final URL."
        elif status == HTTPStatus.GONE:
            error = _GONE
    except UnreachableError as failure:
        status, pause, error = None, 0, f"The receiver {failure}."
    next_at = None
    if error and attempt and status != HTTPStatus.GONE:
        next_at = next_try(notice.timestamp, attempt, datetime.now(UTC), pause)
    milliseconds = round((time.monotonic() - started) * 1000)
    delivery = Delivery(
        event_id,
        notice.type,
        attempt or 1,
        at,
        milliseconds,
        not error,
        status,
        error,
        next_at,
        notice.revision,
    )
    record_delivery(store.database, record.name, delivery)
    return delivery


def _affected(service: Service, revision: int, previous: int, environments: set[str]) -> list[AffectedModule]:
    context = operator_context(service)
    context = context.at_head(context.head._replace(revision=revision))
    users = context.snapshot.environments(sorted(environments)).values()
    uses = [(user, module) for user in users for module in sorted(user.settings.uses)]
    comparison = Comparison(context, uses, previous)
    return [
        AffectedModule(affected.environment, affected.module, affected.variables)
        for use in uses
        for affected in comparison.of(*use)
    ]


def _for_webhook(webhook: Webhook, notice: Notice, affected: list[AffectedModule] | None) -> Notice | None:
    """Only its own environments. A change elsewhere that leaves their values alone is nothing to it."""
    data = notice.data
    if isinstance(data, RunData):
        return notice if webhook.watched([data.environment]) else None
    assert isinstance(data, ChangeData | ProposalData), "a test is sent at once"
    data = msgspec.structs.replace(data, environments=webhook.watched(data.environments))
    if isinstance(data, ChangeData) and affected is None:
        data = msgspec.structs.replace(data, truncated=True)
    elif isinstance(data, ChangeData) and affected is not None:
        own = [
            affected_module for affected_module in affected if webhook.watched([affected_module.environment])
        ]
        if not (own or data.environments or "*" in webhook.environments):
            return None
        data = msgspec.structs.replace(data, affected=own[:MOST_AFFECTED], truncated=len(own) > MOST_AFFECTED)
    return msgspec.structs.replace(notice, data=data)
