"""How time and memory grow with the data."""

import itertools
import statistics
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from benchmarks import history, wrk
from benchmarks.bench import milliseconds, workers_megabytes
from benchmarks.results import Figure, Ratio, Target, in_turns
from benchmarks.workload import MODULE, TFVARS, VARIABLES, generated
from tests.support.api import ADMIN_TOKEN, Api
from varstack.operations.access.tokens import ensure_first_admin
from varstack.operations.context import Service
from varstack.server.app import create_app
from varstack.server.collector import tune_collector
from varstack.settings import read_settings
from varstack.store.opening import open_store

VALUE_ITEMS = 2000
MODULES = 200
_numbers = itertools.count()


def past(bench):
    many, revisions = bench.scaled(5000), bench.scaled(100_000)
    with bench.service() as small, bench.service() as large:
        for server, environments, count in ((small, 10, 100), (large, many, revisions)):
            history.add_environments(server.api, environments, names=1)
            history.add_writes(server.settings, count, environments, names=1)
        figures = in_turns(
            bench.rounds,
            small=partial(_fetch_ms, bench, small),
            large=partial(_fetch_ms, bench, large),
            small_first=partial(_first_fetch_ms, small),
            large_first=partial(_first_fetch_ms, large),
        )
    size = f"with {many:,} environments and {revisions:,} revisions"
    for work, suffix in (("A fetch", ""), ("The first fetch after a write,", "_first")):
        yield Ratio(
            f"{work} {size}",
            "ms",
            figures[f"large{suffix}"],
            "10 and 100",
            figures[f"small{suffix}"],
            Target(most=1.3),
        )


def size(bench):
    """In process, where the allocations can be traced."""
    tune_collector()
    service = Service(open_store(read_settings(bench.settings())))
    with closing(service.store):
        ensure_first_admin(service, ADMIN_TOKEN)
        api = Api.of_app(create_app(service))
        generated().load(api)
        works = {
            "Uploading and fetching a module": _module_work,
            "Writing and fetching one value": _value_work,
        }
        for name, work in works.items():
            for unit, measure in (("ms", milliseconds), ("MB", _peak_megabytes)):
                figures = in_turns(
                    bench.rounds,
                    usual=partial(_of, measure, work, api, 1),
                    large=partial(_of, measure, work, api, 10),
                )
                yield Ratio(
                    f"{name} ten times the size",
                    unit,
                    figures["large"],
                    "the usual size",
                    figures["usual"],
                    Target(most=12),
                )


def fan_out(bench):
    children = bench.scaled(1000)
    varied = bench.workload.varied
    with bench.service() as server, ThreadPoolExecutor(1) as background:
        history.add_environments(server.api, children + 1, names=3)
        server.api.patch_set("global/main", {varied: {"value": "first"}}).ok()
        resolver = Api.of_url(server.url, server.token)
        writes, waits = [], []
        for _ in range(bench.rounds):
            write = background.submit(milliseconds, lambda: _write_to_all(server.api, varied, children))
            fetches = []
            while not write.done():
                fetches.append(milliseconds(lambda: resolver.tfvars("prod", MODULE).ok()))
            writes.append(write.result() / 1000)
            waits.append(max(fetches))
    yield Figure(
        f"A checked write to a parent of {children:,} environments, among fetches",
        "s",
        writes,
        Target(most=2),
    )
    yield Figure("The slowest fetch during that write", "ms", waits, Target())


def memory(bench):
    requests, quarters = bench.scaled(100_000), []
    with bench.service() as server:
        for number in range(1, MODULES + 1):
            files = {name: f"# {number}\n{text}" for name, text in bench.workload.files.items()}
            server.api.put(f"/modules/m{number}/versions/1", {"files": files}).ok()
        sent = 0
        for quarter in range(1, 5):
            while sent < requests * quarter / 4:
                sent += wrk.run(
                    server.url + TFVARS, wrk.bearer(server.token), 5, bench.workload.varied, MODULES
                ).requests
                server.api.patch_set("global/main", {"written": {"value": sent}}).ok()
            quarters.append(workers_megabytes(server))
    yield Figure(
        f"A worker's memory after {sent:,} mixed requests over {MODULES} modules",
        "MB",
        quarters[-1:],
        Target(most=250),
    )
    yield Ratio("The same", "MB", quarters[-1:], "after half of them", quarters[1:2], Target(most=1.05))


def _fetch_ms(bench, server):
    return wrk.run(server.url + TFVARS, wrk.bearer(server.token), bench.seconds, connections=1).median_ms


def _first_fetch_ms(server):
    def once():
        server.api.patch_set("prod/busy", {"busy_0": {"value": next(_numbers)}}).ok()
        return milliseconds(lambda: server.api.tfvars("prod", MODULE).ok())

    return statistics.median(once() for _ in range(15))


def _write_to_all(api, name, children):
    impact = api.patch_set("global/main", {name: {"value": f"value-{next(_numbers)}"}}).ok()["impact"]
    assert len(impact) >= children - 1, "the write must reach the children"


def _of(measure, work, api, factor):
    return measure(work(api, factor))


def _module_work(api, factor):
    name, files = f"m{next(_numbers)}", generated(VARIABLES * factor, rules=30 * factor).files

    def work():
        api.put(f"/modules/{name}/versions/1", {"files": files}).ok()
        api.tfvars("global", name, defaults="include").ok()

    return work


def _value_work(api, factor):
    rules = [{"port": next(_numbers), "protocol": "udp"} for _ in range(VALUE_ITEMS * factor)]

    def work():
        api.patch_set("prod/main", {"setting_5": {"value": rules}}).ok()
        api.tfvars("prod", MODULE).ok()

    api.patch_set("prod/main", {"setting_5": None}).ok()
    return work


def _peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
