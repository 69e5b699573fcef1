"""`python -m tests.differential --seed S --count N` compares the engine with Terraform on generated cases."""

import sys
import textwrap

import click

from tests.differential.comparison import compare, shrunk
from tests.differential.generation import generate
from tests.differential.oracle import Oracle
from tests.support.programs import require_terraform
from varstack.engine.functions.registry import FUNCTIONS


@click.command()
@click.option("--seed", default=0, show_default=True)
@click.option("--count", default=2000, type=click.IntRange(min=1), show_default=True)
@click.option("--shrink", default=20, show_default=True, help="How many disagreements to shrink and show.")
def main(seed, count, shrink):
    """Compare acceptance, value, type, knownness and marks. The status is 1 if any case differs."""
    oracle = Oracle(require_terraform())
    tally = compare(oracle, generate(seed, count))
    coverage = ", ".join(f"{name}:{tally.calls[name]}" for name in sorted(FUNCTIONS))
    click.echo(f"Accepted cases that call each function:\n{textwrap.fill(coverage, 110)}\n")
    shortest = sorted(tally.disagreements, key=lambda trial: len(str(trial.case)))[:shrink]
    for report in dict.fromkeys(str(shrunk(oracle, trial)) for trial in shortest):
        click.echo(f"{report}\n")
    shares = ", ".join(f"{verdict} {n:,} ({n / count:.1%})" for verdict, n in tally.verdicts.most_common())
    click.echo(f"Seed {seed}, {count:,} cases. Terraform {shares}.")
    click.echo(f"Cases where Terraform varies, and at times agrees: {len(tally.unsteady):,}.")
    click.echo(f"Disagreements: {len(tally.disagreements):,}.")
    sys.exit(1 if tally.disagreements else 0)


main()
