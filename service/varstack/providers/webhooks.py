"""Posting to a webhook's receiver, signed as the Standard Webhooks specification says."""

import base64
import secrets
from datetime import datetime

import standardwebhooks
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from varstack.model.webhooks.webhook import Webhook
from varstack.providers.http import HttpSession
from varstack.scheduler import blocking

# Well within a job's lease.
TIMEOUT_SECONDS = 15


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def post(webhook: Webhook, event_id: str, at: datetime, body: bytes) -> tuple[int, float]:
    """Post an event. Gives the status, and the seconds of any Retry-After. Raises UnreachableError."""
    headers = {
        "Content-Type": "application/json",
        "webhook-id": event_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(event_id, at, body.decode()),
    }
    with blocking(), HttpSession(TIMEOUT_SECONDS, webhook.ca_cert) as session:
        reply = session.request("POST", webhook.url, headers, content=body, read_body=False)
    try:
        return reply.status, Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        return reply.status, 0
