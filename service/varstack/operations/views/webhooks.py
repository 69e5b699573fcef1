"""The view of a webhook."""

from datetime import datetime
from urllib.parse import urlsplit

from varstack.model.stamps import Stamp
from varstack.model.webhooks.webhook import EventType, Format, Webhook
from varstack.operations.views.base import View


class WebhookView(View, frozen=True):
    """`origin` is the URL without its path, which may be a secret. `secret` is shown only once."""

    name: str
    origin: str
    events: tuple[EventType, ...]
    environments: tuple[str, ...]
    format: Format
    ca_cert: str | None
    revision: int
    actor: str
    at: datetime
    secret: str | None = None


def webhook_view(name: str, webhook: Webhook, stamp: Stamp) -> WebhookView:
    parts = urlsplit(webhook.url)
    return WebhookView(
        name,
        f"{parts.scheme}://{parts.netloc}",
        webhook.events,
        webhook.environments,
        webhook.format,
        webhook.ca_cert,
        stamp.revision,
        stamp.actor,
        stamp.at,
    )
