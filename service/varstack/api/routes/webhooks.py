"""Routes for webhooks."""

from typing import Any

from varstack.api.requests import public_url
from varstack.api.routing import Routes
from varstack.api.schemas.common import PageQuery, WriteQuery
from varstack.api.schemas.webhooks import WebhookBody
from varstack.model.changes.options import WriteOptions
from varstack.model.webhooks.webhook import Delivery
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.views.base import Page
from varstack.operations.views.webhooks import WebhookView
from varstack.operations.views.writes import Nothing, Written
from varstack.operations.webhooks import managing
from varstack.operations.webhooks.managing import webhooks

routes = Routes("webhooks", "Telling chat and other systems of changes and proposals.")

ONE = "/webhooks/<name>"
_EXAMPLE = {
    "url": "https://hooks.example.com/varstack",
    "events": ["change.applied"],
    "environments": ["prod"],
}


@routes.add("GET", "/webhooks", Page[WebhookView], query=PageQuery)
def list_webhooks(context: RequestContext, paging: Paging) -> Page[WebhookView]:
    """List webhooks"""
    return webhooks.page(context, paging)


@routes.add("GET", ONE, WebhookView)
def get_webhook(context: RequestContext, name: str) -> WebhookView:
    """Read a webhook"""
    return webhooks.get(context, name)


@routes.add(
    "PUT", ONE, Written[WebhookView], query=WriteQuery, body=WebhookBody, example=_EXAMPLE, creates=True
)
def put_webhook(
    context: RequestContext, body: dict[str, Any], name: str, options: WriteOptions
) -> Written[WebhookView]:
    """Create or replace a webhook

    The answer has its signing `secret`, this once.
    """
    return managing.put_webhook(context, name, body, public_url(), options)


@routes.add("DELETE", ONE, Written[Nothing], query=WriteQuery)
def delete_webhook(context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
    """Delete a webhook, with the events that it has not had yet"""
    return webhooks.delete(context, name, options)


@routes.add("POST", f"{ONE}/test", Delivery)
def test_webhook(context: RequestContext, name: str) -> Delivery:
    """Send a test event now, and give how that went"""
    return managing.try_webhook(context, name)


@routes.add("GET", f"{ONE}/deliveries", Page[Delivery], query=PageQuery)
def list_deliveries(context: RequestContext, name: str, paging: Paging) -> Page[Delivery]:
    """List a webhook's tries of the last 30 days, newest first"""
    return managing.list_deliveries(context, name, paging)
