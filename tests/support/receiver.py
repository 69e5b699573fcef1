"""A webhook's receiver, and running the jobs that deliver to it."""

import json

from tests.support.stub_server import Reply
from varstack.server.background import job_runner

TAKEN = Reply(204, b"", {})


def notices(receiver):
    return [json.loads(request.body) for request in receiver.received]


def run_jobs(service):
    """Until none is due."""
    runner = job_runner(service, service.store.settings)
    while threads := runner.tick():
        for thread in threads:
            thread.join()
