import pytest

from tests.support.api import ADMIN_TOKEN
from tests.support.browser import sign_in
from tests.support.command_line import served


@pytest.fixture
def url(app):
    with served(app) as address:
        yield address


@pytest.fixture
def visit(url, new_page):
    """Gives a page at an address, in a browser of its own that is signed in with a token."""
    return lambda address, token=ADMIN_TOKEN, **options: sign_in(new_page(url, **options), address, token)


@pytest.fixture
def colleague(api):
    return api.holding({"role": "admin"}, name="colleague")
