"""The body of a webhook."""

from typing import Any

from marshmallow import post_load

from varstack.api.schemas import fields
from varstack.api.schemas.connections import ca_cert, receiver_url
from varstack.api.schemas.fields import Echoing
from varstack.model.webhooks.webhook import EventType, Format


class WebhookBody(Echoing):
    url = receiver_url("https, except on loopback. It is never shown again, and stays if it is left out.")
    events = fields.sequence(fields.choice(EventType), "By default all.", least=1, most=len(EventType))
    environments = fields.sequence(fields.glob(), "Globs; by default all.", least=1, most=100)
    format = fields.choice(Format, "By default `json`.")
    ca_cert = ca_cert()
    new_secret = fields.boolean("Replace the signing secret, and show the new one.")
    origin = fields.echoed()

    @post_load
    def _settings(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        data.pop("origin", None)
        return self.own(data)
