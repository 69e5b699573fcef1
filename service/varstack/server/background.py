"""The jobs that a worker runs beside its requests."""

from functools import partial

from varstack.operations.changes.outbox import ANNOUNCEMENT
from varstack.operations.changes.proposals import PROPOSAL_EXPIRY
from varstack.operations.context import Service
from varstack.operations.jobs.expiry import RETENTION, expire_reads
from varstack.operations.jobs.runner import JobHandler, Runner
from varstack.operations.review.deciding import expire_proposal
from varstack.operations.webhooks.delivering import DELIVERY, deliver, fan_out
from varstack.settings import Settings


def job_runner(service: Service, settings: Settings) -> Runner:
    handlers: dict[str, JobHandler] = {
        RETENTION: partial(expire_reads, settings.read_log_days),
        PROPOSAL_EXPIRY: expire_proposal,
        ANNOUNCEMENT: fan_out,
        DELIVERY: deliver,
    }
    return Runner(service, handlers, recurring=[RETENTION], scheduled=[PROPOSAL_EXPIRY])
