"""What recording a run costs, and what a million stored runs cost those who ask what is pending."""

import sys
from contextlib import ExitStack, closing
from functools import partial

from sqlalchemy import text

from benchmarks.bench import milliseconds
from benchmarks.company import ENVIRONMENTS, Company
from benchmarks.peers import PLANS, Terraform
from benchmarks.results import Ratio, Target, in_turns
from benchmarks.workload import MODULE
from tests.support.server import Server
from varstack.model.dependencies import InputReader
from varstack.model.runs.run import fingerprint_digest
from varstack.settings import read_settings
from varstack.store.opening import open_store
from varstack.store.state.snapshot import Snapshot

_CLIENT = "from varstack.cli.run import preparing\n{}\nfrom varstack.cli.main import main\nmain()"
_LISTS = {"/applied": {}, "/status": {}, "/affected": {"since": "apply"}}
# Runs are a second apart, and each pair's are in turn a plan and an apply.
_ADD_RUNS = """
    INSERT INTO runs (id, environment, module, command, revision, version, fingerprint, partial, destroys,
        actor, actor_id, request_id, started_at, heartbeat_at, ended_at, exit_status, succeeded, outcome,
        outcome_at, applied_at)
    WITH RECURSIVE numbers(n) AS (
        SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :count),
    steps AS (SELECT n, head.revision, head.at - n * 1000000 AS at, n / :pairs % 2 = 0 AS applies
        FROM numbers, head)
    SELECT 'run_' || n, environment, module, CASE WHEN applies THEN 'apply' ELSE 'plan' END, revision, '1',
        fingerprint, false, false, 'deploy', 'deploy', 'request', at, at, at, 0, true,
        CASE WHEN applies THEN 'applied' END, CASE WHEN applies THEN at END, CASE WHEN applies THEN at END
    FROM steps JOIN bench_pairs ON k = n % :pairs"""


def recording(bench):
    """A plan, beside the same client with recording switched off, which then becomes Terraform."""
    with bench.service() as server:
        terraform = Terraform(bench.workload, server.api.tfvars("prod", MODULE).text, bench.folder())
        words = ("run", "-e", "prod", "-m", MODULE, "--", terraform.program, "plan")
        settings = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": server.token}

        def timer(change):
            command = [sys.executable, "-c", _CLIENT.format(change), *words]
            return partial(milliseconds, partial(terraform.run, command, **settings), PLANS)

        plan = partial(milliseconds, terraform.plan, PLANS)
        figures = in_turns(bench.rounds, on=timer(""), off=timer("preparing.RECORDED = ()"), plan=plan)
    added = [on - off for on, off in zip(figures["on"], figures["off"], strict=True)]
    yield Ratio("What recording adds to `run`", "ms", added, "a plan", figures["plan"], Target(most=0.2))


def runs(bench):
    """With no runs `/applied` is empty, so each list is also set beside one apply for each pair."""
    company, many = Company(bench.scaled(ENVIRONMENTS)), bench.scaled(1_000_000)
    counts = {"no runs": 0, "one apply a pair": company.pairs, "many": many}
    with ExitStack() as stack:
        servers = {}
        for name, count in counts.items():
            server = Server(bench.settings(), bench.folder() / "log", "--workers", "1", timeout=600)
            servers[name] = stack.enter_context(server)
            company.load(server.api, "http://127.0.0.1:1")
            add_runs(server.settings, count)
        for path, query in _LISTS.items():
            timers = {
                name: partial(milliseconds, partial(_read_all, server.api, path, query))
                for name, server in servers.items()
            }
            in_turns(1, **timers)
            figures = in_turns(bench.rounds, **timers)
            work = f"All of `{path}` for {company.pairs:,} pairs, among {many:,} runs"
            for beside in ("no runs", "one apply a pair"):
                yield Ratio(work, "ms", figures["many"], beside, figures[beside], Target(most=2))


def _read_all(api, path, query):
    api.items(path, limit=1000, **query)


def add_runs(settings, count):
    """In SQL, since a million real runs would take an hour. Each pair's last apply has its present values."""
    if not count:
        return
    with closing(open_store(read_settings(settings))) as store, store.database.transaction() as connection:
        snapshot = Snapshot(store, store.head())
        reader, environments = InputReader(snapshot), snapshot.all_environments()
        snapshot.preload(environments)
        uses = [(environment, module) for environment in environments for module in environment.settings.uses]
        pairs = [
            {
                "k": number,
                "environment": environment.name,
                "module": module,
                "fingerprint": fingerprint_digest(
                    reader.read(environment, snapshot.module_version(module, "1"))
                ),
            }
            for number, (environment, module) in enumerate(uses)
        ]
        columns = "k BIGINT PRIMARY KEY, environment TEXT, module TEXT, fingerprint TEXT"
        connection.execute(text(f"CREATE TEMPORARY TABLE bench_pairs ({columns})"))
        connection.execute(
            text("INSERT INTO bench_pairs VALUES (:k, :environment, :module, :fingerprint)"), pairs
        )
        connection.execute(text("INSERT INTO run_pairs SELECT environment, module FROM bench_pairs"))
        connection.execute(text(_ADD_RUNS), {"count": count, "pairs": len(pairs)})
        if not store.database.is_sqlite:
            connection.execute(text("ANALYZE runs, run_pairs"))
