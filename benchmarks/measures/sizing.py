"""What an operator sizes by: a worker's memory, the queries of a request, and what replicas add."""

import itertools
import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from unittest.mock import patch

import psycopg
import pytest

from benchmarks import trees, wrk
from benchmarks.bench import milliseconds, workers_megabytes
from benchmarks.company import ENVIRONMENTS, Company
from benchmarks.results import Figure, Target, in_turns
from benchmarks.workload import MODULE, TFVARS
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.server import Server
from varstack.caching import footprint
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.operations.access.tokens import ensure_first_admin
from varstack.operations.context import Service
from varstack.server.app import create_app
from varstack.settings import Settings, read_settings
from varstack.store.opening import open_store

REPLICAS = (1, 2, 4)
_USERS = 10
_numbers = itertools.count()


def memory(bench):
    """Modules and environments are added until they would weigh half as much again as the cache holds."""
    whole = trees.from_folder(bench.module).files if bench.module else {}
    files = {
        name: data.decode() for name, data in whole.items() if name.endswith(".tf")
    } or bench.workload.files
    with bench.service(workers=1) as server:
        api, users = server.api, [f"user-{number}" for number in range(_USERS)]
        api.post("/changes", {"environments": {name: {"inherits": ["prod"]} for name in users}}).ok()
        for number in range(bench.scaled(_modules_to_overfill(files))):
            own = {name: f"# {number}\n{text}" for name, text in files.items()}
            api.put(f"/modules/m{number}/versions/1", {"files": own}).ok()
            for user in users:
                api.tfvars(user, f"m{number}").ok()
            api.resolve(users[0], f"m{number}").ok()
        work = f"A worker's peak memory, with its cache full after {number + 1} such modules"
        yield Figure(work, "MB", [workers_megabytes(server, "VmHWM")], Target(most=300))


def _modules_to_overfill(files):
    module = load_module({name: text.encode() for name, text in files.items()}, DEFAULT_LIMITS)
    return round(1.5 * Settings.cache_bytes / footprint(module))


def queries(bench):
    """In process, with each statement and row counted at the driver."""
    _require_postgresql(bench)
    company = Company(bench.scaled(ENVIRONMENTS))
    with closing(open_store(read_settings(bench.settings()))) as store:
        service = Service(store)
        ensure_first_admin(service, ADMIN_TOKEN)
        api = Api.of_app(create_app(service))
        company.load(api, "http://127.0.0.1:9/never-called")
        fetch = partial(api.tfvars, "team-1", company.uses(1)[0])
        write, nothing = partial(company.write_to_one, api), lambda: None
        shared = partial(company.write_shared, api)
        for work, before, counted in (
            ("A fetch, again", fetch, fetch),
            ("A fetch after another replica's unrelated write", partial(company.write_to_one, api, 2), fetch),
            ("A fetch after a write to its own set", write, fetch),
            ("A write to one environment", write, write),
            ("A write to `global` that reaches every module, the first time", nothing, shared),
            ("The same, again", nothing, shared),
        ):
            fetch().ok()
            before()
            with _counting() as rows:
                counted()
            yield Figure(f"{work}: statements", "", [len(rows)], Target())
            yield Figure(f"{work}: rows", "", [sum(rows)], Target())


@contextmanager
def _counting():
    """Gives a list with the rows that each statement read or wrote."""
    rows = []

    def counted(method):
        def run(cursor, *arguments, **options):
            result = method(cursor, *arguments, **options)
            rows.append(max(cursor.rowcount, 0))
            return result

        return run

    with patch.multiple(
        psycopg.Cursor,
        execute=counted(psycopg.Cursor.execute),
        executemany=counted(psycopg.Cursor.executemany),
    ):
        yield rows


def replicas(bench):
    """Each has one worker. All share this machine's cores with PostgreSQL and the load."""
    _require_postgresql(bench)
    with ExitStack() as stack, ThreadPoolExecutor(max(REPLICAS)) as pool:
        first = stack.enter_context(bench.service(workers=1))
        more = (
            Server(first.settings, bench.folder() / "log", "--workers", "1") for _ in range(max(REPLICAS) - 1)
        )
        servers = [first, *map(stack.enter_context, more)]
        for number in range(len(servers)):
            first.api.environment(f"e{number}", inherits=["global"], uses={MODULE: "latest"}).ok()
            first.api.put_set(f"e{number}/main").ok()

        def fetches(server):
            return wrk.run(
                server.url + TFVARS, wrk.bearer(first.token), bench.seconds, connections=4
            ).per_second

        def writes(server):
            def write():
                entries = {bench.workload.varied: {"value": f"value-{next(_numbers)}"}}
                server.api.patch_set(f"e{servers.index(server)}/main", entries).ok()

            return 1000 / statistics.mean(milliseconds(write) for _ in range(10 * bench.seconds))

        for work, rate in (("Fetches", fetches), ("Writes", writes)):
            together = {
                str(count): lambda count=count, rate=rate: sum(pool.map(rate, servers[:count]))
                for count in REPLICAS
            }
            for count, figures in in_turns(bench.rounds, **together).items():
                yield Figure(f"{work} on {count} of the replicas", "a second", figures, Target())


def _require_postgresql(bench):
    if not bench.postgresql:
        pytest.skip("it is for PostgreSQL")
