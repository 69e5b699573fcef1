"""Time `varstack check --all` on real repositories, beside one `terraform plan` for each pair.

Run as `python -m benchmarks.check_all CHECKOUT...`. The plans are of the variables alone, with no provider,
child module or state, so they are as quick as a plan can be.
"""

import json
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.checkouts import copy_and_init, declarations_only, terraform, varstack
from benchmarks.moving_in import var_files
from benchmarks.results import Figure, Ratio, Target, in_turns

HEADING = "| Work | varstack | Beside | Ratio (spread) | Target | Met |\n" + "| --- " * 6 + "|"
SECONDS_FOR_100_PAIRS = 5


@click.command()
@click.argument("checkouts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=3, type=click.IntRange(1, 100))
@click.option("--cpu", is_flag=True, help="Count processor time, for a machine that is busy with other work.")
def main(checkouts: tuple[Path, ...], rounds: int, cpu: bool) -> None:
    click.echo(HEADING)
    for checkout in checkouts:
        with tempfile.TemporaryDirectory() as scratch:
            for result in measure(checkout, Path(scratch), rounds, children_cpu if cpu else time.monotonic):
                click.echo(f"| {' | '.join([result.work, *result.cells()])} |")


def measure(checkout: Path, scratch: Path, rounds: int, clock: Callable[[], float]):
    top, paths = copy_and_init(checkout, scratch)
    items = json.loads(varstack(top, "check", "--all", "--json").stdout)["items"]
    for module, path in paths.items():
        (scratch / "plans" / module).mkdir(parents=True)
        declarations_only(top / path, scratch / "plans" / module)

    def check() -> float:
        began = clock()
        varstack(top, "check", "--all").check_returncode()
        return clock() - began

    def plan_each() -> float:
        began = clock()
        for item in items:
            files = var_files(top, paths[item["module"]], item["environment"])
            terraform(scratch / "plans" / item["module"], "plan", files)
        return clock() - began

    seconds = in_turns(rounds, ours=check, theirs=plan_each)
    work = f"{top.name}: {len(items)} pairs of {len(paths)} modules"
    yield Ratio(work, "s", seconds["ours"], "the plans", seconds["theirs"], Target(), inverse=True)
    scaled = [each * 100 / len(items) for each in seconds["ours"]]
    yield Figure(f"{top.name}: for 100 pairs", "s", scaled, Target(most=SECONDS_FOR_100_PAIRS))


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
