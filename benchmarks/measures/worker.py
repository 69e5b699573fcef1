"""What the worker's two overrides for speed are worth. Tests show the need for the others."""

import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial

from benchmarks import wrk
from benchmarks.bench import WORKERS
from benchmarks.results import Figure, Ratio, Target, in_turns
from benchmarks.workload import TFVARS
from tests.support.server import Server
from varstack.model import exact_json

_VARIANTS = {
    "whole": "",
    "handing": "worker.Worker._speaks_again = lambda *_: False",
    "grabbing": "del worker.Worker.accept",
}


def overrides(bench):
    with ExitStack() as stack:
        servers = {name: stack.enter_context(_server(bench, change)) for name, change in _VARIANTS.items()}
        for server in servers.values():
            bench.workload.load(server.api)
        rounds = in_turns(bench.rounds, **{name: partial(_round, bench, it) for name, it in servers.items()})
    rates = {name: [rate for rate, _ in figures] for name, figures in rounds.items()}
    work = "Fetches, with a thread staying on its connection"
    yield Ratio(work, "a second", rates["whole"], "without", rates["handing"], Target(least=1))
    for name, how in (("whole", "with"), ("grabbing", "without")):
        shares = [share for _, share in rounds[name]]
        yield Figure(f"The busier worker's share of the fetches, {how} balancing", "%", shares, Target())


def _server(bench, change):
    program = f"from varstack.server import worker\n{change}\nfrom varstack.cli.main import main\nmain()"
    command = (sys.executable, "-c", program)
    return Server(bench.settings(), bench.folder() / "log", "--workers", str(WORKERS), command=command)


def _round(bench, server):
    start = server.log.stat().st_size
    rate = wrk.run(server.url + TFVARS, wrk.bearer(server.api.token), bench.seconds).per_second
    lines = server.log.read_bytes()[start:].decode().splitlines()[1:-1]
    by_worker = Counter(exact_json.loads(line)["pid"] for line in lines)
    return rate, 100 * max(by_worker.values()) / len(lines)
