"""The jobs that a worker runs beside its requests."""

from functools import partial

from varstack.operations.context import Service
from varstack.operations.jobs.retention import RETENTION, expire_reads
from varstack.operations.jobs.runner import Handler, Runner
from varstack.settings import Settings


def job_runner(service: Service, settings: Settings) -> Runner:
    handlers: dict[str, Handler] = {RETENTION: partial(expire_reads, settings.read_log_days)}
    return Runner(service, handlers, recurring=[RETENTION])
