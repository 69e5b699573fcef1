"""An auditor's questions, of a short past and of a long one."""

import statistics
from datetime import UTC, datetime, timedelta
from functools import partial

import urllib3

from benchmarks import history
from benchmarks.bench import milliseconds, workers_megabytes
from benchmarks.results import Ratio, Target, in_turns
from benchmarks.workload import MODULE, generated

FEW = 10_000
OWNERS = 9
PAGE = 50


def audit(bench):
    many = bench.scaled(1_000_000)
    workload = generated(variables=24)
    with bench.service(workload) as short, bench.service(workload) as long:
        counts = {short: FEW, long: many}
        for server, count in counts.items():
            _fill(server, count)
        for path in ("/audit", "/audit/reads"):
            ratios = [_page_ratio(bench, counts, path, name) for name in _filters(path, FEW)]
            yield max(
                ratios, key=lambda ratio: statistics.median(ratio.ours) / statistics.median(ratio.theirs)
            )
        for path in ("/audit", "/audit/reads"):
            few, all_ = (_export_megabytes(server, path, count) for server, count in counts.items())
            yield Ratio(
                f"A worker's peak memory in exporting {many:,} rows of `{path}`",
                "MB",
                [all_],
                f"{FEW:,} rows",
                [few],
                Target(most=1.25),
            )


def _filters(path, count):
    """Rows are a second apart, so the window lies halfway through the past."""
    middle = datetime.now(UTC) - timedelta(seconds=count // 2)
    window = {"since": (middle - timedelta(hours=1)).isoformat(), "until": middle.isoformat()}
    variable = {"variable": "busy_3" if path == "/audit" else "setting_3"}
    return {
        "actor": {"actor": "person-7"},
        "action": {"action": "module.upload" if path == "/audit" else "resolve"},
        "environment": {"environment": "prod"},
        "set": {"environment": "prod", "set": "main"},
        "module": {"module": MODULE},
        "variable": variable,
        "a variable that was never used": {"environment": "prod", "variable": "never"},
        "actor and environment": {"actor": "person-7", "environment": "prod"},
        "an actor and an environment that never met": {"actor": "admin", "environment": "team-1"},
        "time": window,
        "inherited variable and time": {"environment": "prod", "inherited": True, **variable, **window},
    }


def _page_ratio(bench, counts, path, name):
    def page_ms(server):
        query = _filters(path, counts[server])[name]
        # Both sides must fill a page equally, or the longer past would be charged for giving more.
        limit = (
            len(next(iter(counts)).api.get(path, limit=PAGE, **_filters(path, FEW)[name]).ok()["items"]) or 1
        )
        return milliseconds(lambda: server.api.get(path, limit=limit, **query).ok(), 15)

    short, long = counts
    figures = in_turns(bench.rounds, short=partial(page_ms, short), long=partial(page_ms, long))
    work = f"A page of `{path}` among {counts[long]:,} rows, with the worst filter ({name})"
    return Ratio(work, "ms", figures["long"], f"{FEW:,} rows", figures["short"], Target(most=2))


def _fill(server, count):
    history.add_environments(server.api, OWNERS, history.NAMES)
    environments = server.api.items("/environments")
    for number in range(history.ACTORS):
        resolver = server.api.holding({"role": "resolver"}, name=f"person-{number}")
        for environment in environments:
            resolver.tfvars(environment["name"], MODULE).ok()
    history.add_writes(server.settings, count, OWNERS, history.NAMES)
    history.add_reads(server.settings, count)


def _export_megabytes(server, path, count):
    headers = {"Authorization": f"Bearer {server.api.token}"}
    with urllib3.request(
        "GET", f"{server.url}/v1{path}?format=csv", headers=headers, preload_content=False
    ) as export:
        lines = sum(chunk.count(b"\n") for chunk in export.stream())
    assert lines > count, "the export must have every row"
    return workers_megabytes(server, "VmHWM")
