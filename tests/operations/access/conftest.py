from types import SimpleNamespace

import pytest

from tests.support.api import Api
from tests.support.issuer import Issuer


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def issuer():
    with Issuer() as running:
        yield running


@pytest.fixture
def log_in(api):
    return lambda jwt: Api(api.send, None).post("/auth/oidc", {"jwt": jwt})


@pytest.fixture
def clock(monkeypatch):
    """What rate limits and cached keys take for the time. It stands still until `now` is moved."""
    stopped = SimpleNamespace(now=0.0, monotonic=lambda: stopped.now)
    monkeypatch.setattr("varstack.rate_limit.time", stopped)
    monkeypatch.setattr("varstack.providers.oidc.time", stopped)
    return stopped
