"""Measure varstack beside its peers, on loopback, and print a Markdown table. It needs Linux."""

import argparse
import tempfile
from contextlib import nullcontext
from pathlib import Path

import pytest

from benchmarks import results, workload
from benchmarks.bench import Bench
from benchmarks.measures import (
    auditing,
    browsing,
    children,
    company,
    expiring,
    fetching,
    growth,
    neighbours,
    outputs,
    rules,
    runs,
    sizing,
    worker,
)
from tests.support.postgresql import PostgreSQL

USUAL = (
    company.writes,
    neighbours.neighbours,
    fetching.unrelated,
    fetching.post,
    fetching.get,
    fetching.run,
    runs.recording,
    outputs.reading,
    outputs.dependencies,
    outputs.publishing,
    children.children,
    worker.overrides,
    sizing.memory,
    sizing.queries,
    sizing.replicas,
    company.tenfold,
)
OTHERS = (
    growth.past,
    growth.size,
    auditing.audit,
    browsing.console,
    expiring.expiry,
    runs.runs,
    rules.rules,
    rules.clashes,
)
MEASURES = {measure.__name__: measure for measure in (*USUAL, *OTHERS)}
DATABASES = {"SQLite": nullcontext, "PostgreSQL": lambda: PostgreSQL(durable=True)}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=MEASURES, default=[each.__name__ for each in USUAL], help="which to take"
    )
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument(
        "--module", type=Path, help="a real module's folder, in place of the generated module"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3, help="of load in each round")
    parser.add_argument(
        "--scale", type=float, default=1, help="a fraction of the large counts, for a quick look"
    )
    options = parser.parse_args()
    chosen = workload.from_folder(options.module) if options.module else workload.generated()
    print(results.HEADING)
    for database in options.database:
        for name in options.only:
            try:
                with tempfile.TemporaryDirectory() as scratch, DATABASES[database]() as postgresql:
                    bench = Bench(
                        Path(scratch),
                        postgresql,
                        chosen,
                        options.module,
                        options.rounds,
                        options.seconds,
                        options.scale,
                    )
                    for result in MEASURES[name](bench):
                        print(results.row(result, database), flush=True)
            except pytest.skip.Exception as missing:
                print(f"| {name} | {database} | not measured: {missing} | | | | |")


main()
