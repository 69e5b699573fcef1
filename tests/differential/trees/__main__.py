"""`python -m tests.differential.trees --seed S --count N` compares the engine with Terraform on trees."""

import sys

import click

from tests.differential.trees.comparison import compare
from tests.differential.trees.generation import generate
from tests.support.programs import require_terraform


@click.command()
@click.option("--seed", default=0, show_default=True)
@click.option("--count", default=500, type=click.IntRange(min=1), show_default=True)
@click.option("--start", default=0, help="The first tree's number, to split a run or repeat one tree.")
@click.option("--show", default=5, show_default=True, help="How many of the shortest disagreements to show.")
def main(seed, count, start, show):
    """Compare acceptance, diagnostics, and the outputs' values and types. The status is 1 if any differ."""
    tally = compare(require_terraform(), generate(seed, count, start))
    shortest = sorted(tally.disagreements, key=lambda found: len(str(found[0])))
    for tree, difference in shortest[:show]:
        click.echo(f"{tree}{difference}\n")
    for tree, difference in shortest:
        click.echo(f"{tree.name}: {difference[:200]}")
    errors = ", ".join(f"{summary} {n:,}" for summary, n in tally.errors.most_common())
    shares = ", ".join(f"{verdict} {n:,} ({n / count:.1%})" for verdict, n in tally.verdicts.most_common())
    click.echo(f"Trees with each of Terraform's errors: {errors}.")
    click.echo(f"Seed {seed}, {count:,} trees. Terraform {shares}.")
    click.echo(f"Only the engine warns of a deprecated output: {tally.cautious:,}.")
    click.echo(f"Disagreements: {len(tally.disagreements):,}.")
    sys.exit(1 if tally.disagreements else 0)


main()
