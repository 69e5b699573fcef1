"""Webhooks, their queues of events, and the record of each try."""

from datetime import timedelta

import msgspec
from sqlalchemy import Connection, delete, insert, select

from varstack.model.webhooks.webhook import Delivery, Webhook
from varstack.store.database.connections import Database
from varstack.store.database.times import to_micros
from varstack.store.jobs import drop_queue
from varstack.store.state.records import Records, record_place
from varstack.store.state.tables import FOREVER, deliveries

WEBHOOKS = Records("webhook", msgspec.json.Decoder(Webhook).decode)
KEPT_FOR = timedelta(days=30)


def queue_of(webhook: str) -> str:
    return record_place(WEBHOOKS.kind, webhook)


def forget_webhook(connection: Connection, webhook: str) -> None:
    """Drop a webhook's queue and deliveries, so that a new one of the same name gets none of them."""
    drop_queue(connection, queue_of(webhook))
    connection.execute(delete(deliveries).where(deliveries.c.webhook == webhook))


def record_delivery(database: Database, webhook: str, delivery: Delivery) -> None:
    row = {"webhook": webhook, "at": to_micros(delivery.at), "event": delivery.id}
    old = deliveries.c.at < to_micros(delivery.at - KEPT_FOR)
    with database.transaction() as connection:
        connection.execute(delete(deliveries).where(deliveries.c.webhook == webhook, old))
        connection.execute(insert(deliveries), {**row, "record": msgspec.to_builtins(delivery)})


def deliveries_before(database: Database, webhook: str, micros: int | None, limit: int) -> list[Delivery]:
    """A webhook's deliveries, newest first."""
    query = select(deliveries.c.record).where(
        deliveries.c.webhook == webhook, deliveries.c.at < (FOREVER if micros is None else micros)
    )
    rows = database.rows(query.order_by(deliveries.c.at.desc()).limit(limit))
    return [msgspec.convert(row.record, Delivery) for row in rows]
