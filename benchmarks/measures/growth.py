"""How time and memory grow with the data."""

import itertools
import statistics
import tracemalloc
from contextlib import closing
from functools import partial

from benchmarks import history, wrk
from benchmarks.bench import milliseconds
from benchmarks.results import Ratio, Target, in_turns
from benchmarks.workload import MODULE, TFVARS, VARIABLES, generated
from tests.support.api import ADMIN_TOKEN, Api
from varstack.operations.access.tokens import ensure_first_admin
from varstack.operations.context import Service
from varstack.server.app import create_app
from varstack.server.serving import tune_garbage_collector
from varstack.settings import read_settings
from varstack.store.opening import open_store

VALUE_ITEMS = 2000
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
    tune_garbage_collector()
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


def _fetch_ms(bench, server):
    return wrk.run(server.url + TFVARS, wrk.bearer(server.token), bench.seconds, connections=1).median_ms


def _first_fetch_ms(server):
    def once():
        server.api.patch_set("prod/busy", {"busy_0": {"value": next(_numbers)}}).ok()
        return milliseconds(lambda: server.api.tfvars("prod", MODULE).ok())

    return statistics.median(once() for _ in range(15))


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
