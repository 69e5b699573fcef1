"""Fuzz the readers of HCL, JSON, archives and environment files. Run as `python -m benchmarks.fuzz`."""

import json
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

import click

from benchmarks.fuzzing.costs import COSTS
from benchmarks.fuzzing.oracle import compare_json, compare_native, compare_templates
from benchmarks.fuzzing.shapes import SHAPES
from benchmarks.fuzzing.targets import TARGETS, Target
from varstack.engine.syntax.parser import load_grammar
from varstack.server.serving import tune_garbage_collector

GROWTH = 8
# Linear work takes GROWTH times as long, and quadratic work its square.
WORST_RATIO = 20
# Under this, a ratio is noise.
SHORTEST_SECONDS = 0.002


@click.group()
def main() -> None:
    """Each command exits with 1 on a finding."""
    load_grammar()


@main.command()
@click.option("--seed", default=0)
@click.option("--seconds", default=10.0, help="Processor time for each reader.")
def crashes(seed: int, seconds: float) -> None:
    """Feed mutated inputs to each reader, and stop at any exception that is not a diagnostic."""
    for name, target in TARGETS.items():
        random, deadline, verdicts = Random(seed), time.process_time() + seconds, []
        while time.process_time() < deadline:
            verdicts.append(target.accepts(target.make(random)))
        click.echo(f"{name:12}{len(verdicts):9,} inputs{sum(verdicts):9,} accepted")


@main.command()
@click.option("--size", default=5000, help="Repeats in the smaller input.")
def growth(size: int) -> None:
    """Time each long shape at two sizes."""
    ratios = []
    for (reader, name), make in SHAPES.items():
        small, large = (_seconds(TARGETS[reader], make(n)) for n in (size, size * GROWTH))
        ratios.append(large / max(small, SHORTEST_SECONDS))
        click.echo(f"{reader:12}{name:26}{small:8.3f} s{large:8.3f} s{ratios[-1]:7.1f}x")
    click.echo(f"{len(ratios)} shapes; {GROWTH} times the input took at most {max(ratios):.1f} times as long")
    raise SystemExit(max(ratios) > WORST_RATIO)


@main.command()
def speed() -> None:
    """Time a small value, and a megabyte of dense values in each syntax."""
    small = '["a", "b"]'
    quickest = min(_seconds(TARGETS["expression"], small) for _ in range(500))
    click.echo(f"{small:16}{quickest * 1e6:8.0f} µs")
    nets = {f"net{n}": {"cidr": f"10.0.{n}.0/24", "size": n, "zones": ["a", "b"]} for n in range(14_000)}
    value = json.dumps(nets)
    for name, reader, text in (("native", "body", f"x = {value}"), ("json", "json", f'{{"x": {value}}}')):
        click.echo(f"{name:8}{len(text) / 1e6:5.2f} MB{_seconds(TARGETS[reader], text):8.2f} s")


@main.command()
@click.argument("parts", nargs=-1)
def budgets(parts: tuple[str, ...]) -> None:
    """Spend a whole budget on each kind of work, or on those whose names hold one of PARTS."""
    tune_garbage_collector()
    costs = []
    for name in COSTS:
        if not parts or any(part in name for part in parts):
            # A process has one peak of memory.
            with ProcessPoolExecutor(1) as pool:
                seconds, megabytes = pool.submit(_cost, name).result()
            costs.append((seconds, megabytes))
            click.echo(f"{seconds:5.1f} s{megabytes:6} MB  {name}")
    times, peaks = zip(*costs, strict=True)
    click.echo(f"{len(costs)} kinds; {min(times):.1f} to {max(times):.1f} s, and at most {max(peaks)} MB")


def _cost(name: str) -> tuple[float, int]:
    """The processor time that the work takes, and how far it raises the peak of memory."""
    work = COSTS[name]()
    start, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    work()
    return time.process_time() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1024


def _seconds(target: Target, given: str | bytes) -> float:
    timings = []
    for _ in range(2):
        start = time.process_time()
        target.accepts(given)
        timings.append(time.process_time() - start)
    return min(timings)


@main.command()
@click.argument("terraform", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--seed", default=0)
@click.option("--count", default=5000, help="Inputs of each kind.")
def compare(terraform: Path, seed: int, count: int) -> None:
    """Check what is accepted, and what templates give, against the program TERRAFORM."""
    failed = False
    for name, comparison in (
        ("native", compare_native),
        ("json", compare_json),
        ("templates", compare_templates),
    ):
        verdicts = list(comparison(str(terraform), Random(seed), count))
        differing = [verdict for verdict in verdicts if verdict.terraform != verdict.varstack]
        for verdict in differing:
            click.echo(verdict)
        accepted = sum(verdict.terraform is not False for verdict in verdicts)
        click.echo(f"{name}: {len(verdicts):,} inputs, {accepted:,} valid, {len(differing)} disagreements")
        failed |= bool(differing)
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
