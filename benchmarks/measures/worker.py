"""What the worker's two overrides for speed are worth. Tests show the need for the others."""

import sys
from contextlib import ExitStack
from functools import partial

from benchmarks import wrk
from benchmarks.bench import WORKERS
from benchmarks.results import Figure, Ratio, Target, in_turns
from benchmarks.workload import TFVARS
from tests.support.server import Server
from varstack.model import exact_json

# Many short ones, since it is only now and then that one worker takes every connection.
_ROUNDS, _SECONDS = 50, 1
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
        turns = {name: partial(_round, server) for name, server in servers.items()}
        rounds = in_turns(count := bench.scaled(_ROUNDS), **turns)
    rates = {name: [rate for rate, _ in figures] for name, figures in rounds.items()}
    work = "Fetches, with a thread staying on its connection"
    yield Ratio(work, "a second", rates["whole"], "without", rates["handing"], Target(least=1))
    for name, how in (("whole", "with"), ("grabbing", "without")):
        lopsided = sum(workers < WORKERS for _, workers in rounds[name])
        yield Figure(
            f"Rounds in which a worker was idle, {how} balancing", f"of {count}", [lopsided], Target()
        )


def _server(bench, change):
    program = f"from varstack.server import worker\n{change}\nfrom varstack.cli.main import main\nmain()"
    command = (sys.executable, "-c", program)
    return Server(bench.settings(), bench.folder() / "log", "--workers", str(WORKERS), command=command)


def _round(server):
    """The rate, and how many workers answered."""
    start = server.log.stat().st_size
    rate = wrk.run(server.url + TFVARS, wrk.bearer(server.api.token), _SECONDS).per_second
    lines = server.log.read_bytes()[start:].decode().splitlines()[1:-1]
    return rate, len({exact_json.loads(line)["pid"] for line in lines})
