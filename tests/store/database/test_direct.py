"""What is tried again on the kept connection, and what is not."""

import pytest
from sqlalchemy import func, select, text

from varstack.store.database.connections import UnavailableError
from varstack.store.database.direct import DirectConnection, Statement


@pytest.fixture
def database():
    return "postgresql"


@pytest.fixture
def line(service):
    stored = service.store.database
    with stored.transaction() as connection:
        connection.execute(text("CREATE SEQUENCE tries"))
    direct = DirectConnection(stored)
    direct.rows(Statement(stored, text("SELECT 1")))
    return direct


def tries(stored):
    return stored.rows(select(func.nextval("tries")))[0][0] - 1


@pytest.mark.parametrize(
    "failure",
    ["1 / (nextval('tries') - 1)", "pg_terminate_backend(pg_backend_pid() + 0 * nextval('tries')::int)"],
)
def test_a_write_that_failed_or_got_no_answer_is_not_sent_again(service, line, failure):
    stored = service.store.database

    with pytest.raises(UnavailableError):
        line.write([(Statement(stored, text(f"SELECT {failure}".replace("::", r"\:\:"))), {})])

    assert tries(stored) == 1


def test_a_query_that_failed_by_itself_is_not_sent_again(service, line):
    with pytest.raises(UnavailableError):
        line.rows(Statement(service.store.database, text("SELECT 1 / (nextval('tries') - 1)")))


@pytest.mark.parametrize("writes", [True, False])
def test_a_connection_that_died_while_idle_is_replaced(service, line, writes):
    stored = service.store.database
    (backend,) = line.rows(Statement(stored, text("SELECT pg_backend_pid()")))[0]
    assert stored.rows(select(func.pg_terminate_backend(backend, 5000)))[0][0]
    counting = Statement(stored, text("SELECT nextval('tries')"))

    line.write([(counting, {})]) if writes else line.rows(counting)

    assert tries(stored) == 1
