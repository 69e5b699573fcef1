import pytest

from tests.support.review import under_review


@pytest.fixture
def people(api):
    return under_review(api)
