import pytest

from tests.support.console import Visitor, stock


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def stocked(api):
    stock(api)


@pytest.fixture
def admin(app):
    """The console, signed in with the admin's token."""
    return Visitor(app).sign_in()


@pytest.fixture
def visitor_with(app, api):
    """The console, signed in with a new token of one role."""
    return lambda role, **scope: Visitor(app).sign_in(api.as_role(role, **scope).token)
