"""Fetches, beside what teams do today."""

import http.client
import itertools
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

from benchmarks import wrk
from benchmarks.bench import milliseconds
from benchmarks.peers import PLANS, Terraform, plan_timer, vault_reading
from benchmarks.results import Figure, Ratio, Target, in_turns
from benchmarks.workload import MODULE, TFVARS
from varstack.one_file.building import NAME, build

WRITES_PER_SECOND = 10
_PAIRS = 30
_numbers = itertools.count()


def get(bench):
    rates = []

    def among_writes():
        with _writing_elsewhere(server.api, bench.workload.varied, rates):
            return wrk.run(server.url + TFVARS, wrk.bearer(server.token), bench.seconds).per_second

    with bench.service() as server:
        _add_staging(server.api)
        with vault_reading(server.api.tfvars("prod", MODULE).ok().json, bench.folder()) as vault:
            figures = in_turns(
                bench.rounds, ours=among_writes, vault=lambda: wrk.run(*vault, bench.seconds).per_second
            )
    work = "Fetches a second, with writes going on elsewhere"
    yield Ratio(work, "a second", figures["ours"], "Vault", figures["vault"], Target(least=1.4))
    yield Figure("Those writes", "a second", rates, Target())


def post(bench):
    with bench.service() as server:
        request = (server.url + TFVARS, wrk.bearer(server.token), bench.seconds, bench.workload.varied)
        figures = in_turns(
            bench.rounds,
            ours=lambda: wrk.run(*request, connections=1, closing=True).median_ms,
            plan=plan_timer(bench),
        )
    work = "A fetch with a new `-var`, on a new connection"
    yield Ratio(work, "ms", figures["ours"], "a plan", figures["plan"], Target(least=60), inverse=True)


def unrelated(bench):
    varied = bench.workload.varied
    for size, value in (("", "small"), (", with a value of 1 MB", "x" * 1_000_000)):
        with bench.service(workers=1) as server:
            _add_staging(server.api)
            server.api.patch_set("prod/main", {varied: {"value": value}}).ok()
            rounds = [_after_write_and_again(server, varied) for _ in range(bench.rounds)]
        first, again = map(list, zip(*rounds, strict=True))
        work = f"A fetch after a write that doesn't touch it{size}"
        yield Ratio(work, "ms", first, "a repeat", again, Target(most=1.5))


def run(bench):
    one_file = bench.folder() / NAME
    one_file.write_bytes(build())
    clients = {"`varstack run`": ("-m", "varstack"), f"`{NAME} run`": (one_file,)}
    with bench.service() as server:
        terraform = Terraform(bench.workload, server.api.tfvars("prod", MODULE).text, bench.folder())
        words = ("run", "-e", "prod", "-m", MODULE, "--", terraform.program, "plan")
        settings = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": server.token}
        runs = {
            name: partial(
                milliseconds, partial(terraform.run, [sys.executable, *client, *words], **settings), PLANS
            )
            for name, client in clients.items()
        }
        figures = in_turns(bench.rounds, **runs, plan=lambda: milliseconds(terraform.plan, PLANS))
    for name in clients:
        added = [whole - plan for whole, plan in zip(figures[name], figures["plan"], strict=True)]
        work = f"{name}, added to Terraform's time"
        yield Ratio(work, "ms", added, "`terraform plan`", figures["plan"], Target(most=1))


def _add_staging(api):
    api.environment("staging", inherits=["global"], uses={MODULE: "latest"}).ok()
    api.put_set("staging/main").ok()


def _write_to_staging(api, name):
    api.patch_set("staging/main", {name: {"value": f"value-{next(_numbers)}"}}).ok()


def _after_write_and_again(server, name):
    def fetch():
        with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
            connection.request("GET", TFVARS, headers={"Authorization": f"Bearer {server.token}"})
            answer = connection.getresponse()
            assert (answer.status, bool(answer.read())) == (200, True)

    def pair():
        _write_to_staging(server.api, name)
        return milliseconds(fetch), milliseconds(fetch)

    fetch()
    return [statistics.median(times) for times in zip(*(pair() for _ in range(_PAIRS)), strict=True)]


@contextmanager
def _writing_elsewhere(api, name, rates):
    """Adds the rate that it reached to `rates`. One write doesn't wait for the last."""
    ended = threading.Event()

    def keep_writing():
        began, writes = time.monotonic(), []
        while not ended.wait(began + len(writes) / WRITES_PER_SECOND - time.monotonic()):
            writes.append(pool.submit(partial(_write_to_staging, api, name)))
        rates.append(len([each.result() for each in writes]) / (time.monotonic() - began))

    with ThreadPoolExecutor(4) as pool:
        writing = pool.submit(keep_writing)
        try:
            yield
        finally:
            ended.set()
            writing.result()
