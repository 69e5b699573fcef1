"""Webhooks, and their deliveries."""

from functools import partial
from typing import Any

from flask import Response

from varstack.api.parsing import load
from varstack.api.requests import public_url
from varstack.api.routing import PathNames
from varstack.api.schemas.common import PageQuery
from varstack.api.schemas.webhooks import WebhookBody
from varstack.console.attempts import attempt, creating, onward
from varstack.console.confirming import Confirmation
from varstack.console.flashes import Flash
from varstack.console.forms import ON, Form, words
from varstack.console.rendering import page, see_other, url
from varstack.console.routing import WHOLE, Pages
from varstack.model.access.grants import Permission
from varstack.model.changes.options import WriteOptions
from varstack.model.webhooks.webhook import EventType, Format
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.views.webhooks import WebhookView
from varstack.operations.views.writes import Written
from varstack.operations.webhooks import managing
from varstack.operations.webhooks.managing import webhooks

pages = Pages()


@pages.view("/webhooks")
def webhook_list(context: RequestContext) -> Response:
    views = webhooks.page(context, WHOLE).items
    last = {
        webhook.name: managing.list_deliveries(context, webhook.name, Paging(limit=1)).items
        for webhook in views
    }
    return page("webhooks", found=views, last=last)


@pages.form("/webhooks/<name>", PageQuery)
def webhook(context: RequestContext, form: Form | None, name: str, paging: Paging) -> Response:
    """Its form sends a test."""
    if form and form["intent"] == "test":
        managing.try_webhook(context, name)
        return see_other(url("webhook", name=name))
    return page(
        "webhook",
        found=webhooks.get(context, name),
        unsent=managing.unsent_events(context, name),
        deliveries=managing.list_deliveries(context, name, paging),
    )


@pages.form("/new-webhook")
def new_webhook(context: RequestContext, form: Form | None) -> Response:
    context.actor.require(Permission.ADMINISTER)
    return _editor(context, form, None)


@pages.form("/webhooks/<name>/edit")
def edit_webhook(context: RequestContext, form: Form | None, name: str) -> Response:
    return _editor(context, form, webhooks.get(context, name))


@pages.form("/webhooks/<name>/delete")
def delete_webhook(context: RequestContext, form: Form | None, name: str) -> Response:
    webhooks.get(context, name)
    confirmation = Confirmation(
        "record_delete", partial(webhooks.delete, context, name), "webhook_list", {}, Flash.DELETED
    )
    consequence = "It is told nothing more, and the events that it has not had yet are dropped."
    return confirmation.answer(
        form, name=name, noun="webhook", back=url("webhook", name=name), consequence=consequence
    )


def _editor(context: RequestContext, form: Form | None, current: WebhookView | None) -> Response:
    typed = form or _form_of(current)
    name = current.name if current else typed["name"].strip()

    def write(options: WriteOptions) -> Written[WebhookView]:
        load(PathNames(), {"name": name})
        given = load(WebhookBody(), _body(typed))
        return managing.put_webhook(
            context, name, given, public_url(), options if current else creating(options)
        )

    tried = attempt(form, write)
    if tried.saved:
        return (
            page("webhook_made", made=tried.resource)
            if tried.resource.secret
            else onward(tried, "webhook", name=name)
        )
    choices = {"events": list(EventType), "formats": list(Format)}
    return page("webhook_editor", tried.status, attempt=tried, form=typed, current=current, **choices)


def _form_of(current: WebhookView | None) -> Form:
    events = {f"event:{kind}": ON for kind in (current.events if current else EventType)}
    if current is None:
        return Form(events)
    return Form(
        events
        | {
            "environments": " ".join(current.environments),
            "format": current.format,
            "ca_cert": current.ca_cert or "",
        }
    )


def _body(form: Form) -> dict[str, Any]:
    given = {
        "url": form["url"].strip(),
        "environments": words(form["environments"]),
        "ca_cert": form["ca_cert"].strip(),
        "format": form["format"],
        "new_secret": bool(form["new_secret"]),
    }
    return {"events": form.keys_of("event"), **{field: value for field, value in given.items() if value}}
