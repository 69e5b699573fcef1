import pytest

from tests.support.outputs import stacks


@pytest.fixture(autouse=True)
def _stacks(api):
    stacks(api)
