import pytest

from tests.support.rules import company


@pytest.fixture
def acme(api):
    return company(api)
