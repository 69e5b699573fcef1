"""Secrets go into the real service by every way, and are then looked for everywhere."""

import sys
from base64 import b64decode
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

from tests.leaks import harvesting, planting, planting_rules
from tests.leaks.search import Search, files_in
from tests.support.api import ADMIN_TOKEN, KEY
from tests.support.issuer import Issuer
from tests.support.postgresql import PostgreSQL
from tests.support.receiver import TAKEN
from tests.support.server import Server
from tests.support.stub_server import StubServer
from tests.support.vault import Vault

FAULTY_SERVICE = (sys.executable, "-P", Path(__file__).with_name("faulty_service.py"))
# It is kept in the clear, so a search that misses it is looking in the wrong place.
BEACON = "a-name-that-is-no-secret"


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def aftermath(request, tmp_path_factory):
    """The planter, and by kind the places to search, each with its bytes."""
    folder = tmp_path_factory.mktemp("leaks")
    data, temporary, log = folder / "data", folder / "temporary", folder / "log"
    temporary.mkdir()
    environ = {"VARSTACK_DATA_DIR": str(data), "VARSTACK_KEYS": KEY, "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}
    environ |= {"TMPDIR": str(temporary), "SQLITE_TMPDIR": str(temporary)}
    with ExitStack() as stack:
        if request.param == "postgresql":
            cluster = stack.enter_context(PostgreSQL())
            environ["VARSTACK_DATABASE_URL"], data = logging_database(cluster), cluster.folder
        server = stack.enter_context(Server(environ, log, "--workers", "1", command=FAULTY_SERVICE))
        planter = planting.Planter(server.api)
        plant(planter, stack.enter_context(Vault()), stack.enter_context(Issuer()))
        planting.plant_review(planter, stack.enter_context(StubServer(TAKEN)))
        harvesting.ask_for_everything(planter.api)
        rows, decrypted = harvesting.stored_rows(environ)
        # A clean stop would tidy away the write-ahead logs and the temporary files.
        server.kill()
        if request.param == "postgresql":
            cluster.stop()
        return planter, {
            "database files": files_in(data),
            "rows": rows,
            "decrypted rows": decrypted,
            "logs": [("the log", log.read_bytes())],
            "temporary files": files_in(temporary),
            "answers": planter.answers,
        }


def logging_database(cluster):
    """Its log has every statement with its parameters, and so all that the service ever sent it."""
    url = cluster.url(cluster.new_database())
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("ALTER ROLE CURRENT_USER SET log_statement = 'all'")
    return url


def plant(planter, vault, issuer):
    planting.plant_modules(planter)
    planting.plant_inputs(planter)
    planting.plant_entries(planter)
    planting.plant_runs(planter)
    planting.plant_expressions(planter)
    planting.plant_refused_writes(planter)
    planting.plant_refused_inputs(planter)
    planting.plant_vault(planter, vault)
    planting.plant_credentials(planter, issuer)
    planting_rules.plant_rules(planter)
    planter.api.holding({"role": "writer"}, name=BEACON).environment("lit").ok()
    planter.passing["admin's token"], planter.passing["encryption key"] = ADMIN_TOKEN, KEY


def found(secrets, places):
    return Search(secrets, keys=[b64decode(KEY)]).findings(places)


def test_no_secret_is_in_any_file_row_log_metric_or_answer(aftermath):
    planter, places = aftermath
    in_the_clear = [place for kind, group in places.items() if kind != "decrypted rows" for place in group]
    assert found(planter.stored | planter.passing, in_the_clear) == set()


def test_the_decrypted_rows_hold_every_stored_secret_and_no_other(aftermath):
    planter, places = aftermath
    findings = found(planter.stored | planter.passing, places["decrypted rows"])
    assert {name for name, _, _ in findings} == planter.stored.keys()


def test_no_request_writes_to_a_file(aftermath):
    _, places = aftermath
    assert found({"notice": "a request opened a file for writing"}, places["logs"]) == set()


@pytest.mark.parametrize("kind", ["database files", "rows", "logs", "answers"])
def test_the_search_finds_what_is_there(aftermath, kind):
    _, places = aftermath
    assert found({"beacon": BEACON}, places[kind])


def test_a_forced_failure_is_logged(aftermath):
    _, places = aftermath
    assert found({"failure": "RuntimeError"}, places["logs"])
