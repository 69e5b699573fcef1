"""What an admin does with webhooks."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from varstack.model.audit.events import Action
from varstack.model.changes.options import WriteOptions
from varstack.model.refusals import Code, RefusalError
from varstack.model.webhooks.notices import Notice, TrialData
from varstack.model.webhooks.webhook import Delivery, Webhook
from varstack.operations.changes.outbox import new_event_id
from varstack.operations.changes.records import AdminRecords
from varstack.operations.context import RequestContext
from varstack.operations.paging import Number, Paging
from varstack.operations.views.base import Page
from varstack.operations.views.webhooks import WebhookView, webhook_view
from varstack.operations.views.writes import Written
from varstack.operations.webhooks.delivering import send
from varstack.providers.webhooks import new_signing_secret
from varstack.store.database.times import to_micros
from varstack.store.jobs import first_jobs
from varstack.store.webhooks import WEBHOOKS, deliveries_before, queue_of

MOST_WEBHOOKS = 100
_MOST_UNSENT = 20

webhooks = AdminRecords("webhook", WEBHOOKS, webhook_view, Action.WEBHOOK_PUT, Action.WEBHOOK_DELETE)


def put_webhook(
    context: RequestContext, name: str, given: Mapping[str, Any], console_url: str, options: WriteOptions
) -> Written[WebhookView]:
    """Save a webhook. A `url` that isn't given stays, and by default so does the secret."""
    secret, is_new = new_signing_secret(), False
    settings = {field: value for field, value in given.items() if field != "new_secret"}

    def settle(before: Webhook | None) -> tuple[Webhook, bool]:
        nonlocal is_new
        if before is None and "url" not in settings:
            raise RefusalError(Code.INVALID_REQUEST, 'A new webhook needs a "url".')
        if before is None and len(WEBHOOKS.after(context.snapshot)) >= MOST_WEBHOOKS:
            raise RefusalError(
                Code.LIMIT_EXCEEDED, f"At most {MOST_WEBHOOKS} webhooks are allowed. Delete one first."
            )
        is_new = before is None or given.get("new_secret", False)
        kept: dict[str, Any] = {"url": before.url, "secret": before.secret} if before else {}
        # If an equal URL were no change, the answer would confirm a guess.
        fields: dict[str, Any] = kept | settings | ({"secret": secret} if is_new else {})
        return Webhook(console_url=console_url, **fields), "url" in settings

    written = webhooks.put(context, name, settle, options)
    if is_new and not options.dry_run:
        return replace(written, resource=msgspec.structs.replace(written.resource, secret=secret))
    return written


def try_webhook(context: RequestContext, name: str) -> Delivery:
    """Send a `webhook.test` now, once, and give how that went."""
    notice = Notice("webhook.test", datetime.now(UTC), TrialData(context.actor.name))
    return send(context.store, webhooks.require(context, name), new_event_id(), notice, None)


def unsent_events(context: RequestContext, name: str) -> list[tuple[Notice, bool]]:
    """The first events in a webhook's queue, and whether each is being sent just now."""
    webhooks.require(context, name)
    jobs = first_jobs(context.store.database, queue_of(name), _MOST_UNSENT)
    return [(msgspec.convert(job.payload["notice"], Notice), job.unfinished > 0) for job in jobs]


def list_deliveries(context: RequestContext, name: str, paging: Paging) -> Page[Delivery]:
    """A webhook's deliveries, newest first."""
    webhooks.require(context, name)
    deliveries = deliveries_before(context.store.database, name, paging.after(Number), paging.needed)
    return paging.page(deliveries, lambda delivery: to_micros(delivery.at), lambda delivery: delivery)
