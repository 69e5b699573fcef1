import pytest

from tests.support.receiver import TAKEN, notices, run_jobs
from tests.support.review import under_review
from tests.support.stub_server import StubServer


@pytest.fixture
def people(api):
    return under_review(api)


@pytest.fixture
def receiver():
    with StubServer(TAKEN) as running:
        yield running


@pytest.fixture
def heard(service, receiver):
    """Gives all that the receiver has got, once the jobs that are due have run."""

    def deliver():
        run_jobs(service)
        return notices(receiver)

    return deliver
