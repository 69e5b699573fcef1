"""`varstack lint`."""

import click

from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.options import filter_option, json_option
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.progress import progress
from varstack.cli.output.results import count_of, print_result
from varstack.cli.output.statuses import deduplicate


@click.command()
@filter_option("environment")
@filter_option("module")
@click.option("--strict", is_flag=True, help="Exit with 1 if there is a warning.")
@json_option
def lint(environment: str | None, module: str | None, strict: bool) -> None:
    """Look for likely mistakes in the service's values, such as subnets that overlap.

    It compares all the environments that you may see. For a repository's files, use `varstack check --all`.

    \b
    Example:
      varstack lint -e prod
    """
    with progress("Linting"):
        items = list_all(connect(), route("lint"), environment=environment, module=module)
    warnings = deduplicate(diagnostic for item in items for diagnostic in item["diagnostics"])
    show_diagnostics(warnings)
    summary = f"Linted {count_of(len(items), 'module')}: {count_of(len(warnings), 'warning')}."
    print_result({"items": items}, [[summary]])
    if strict and warnings:
        raise click.exceptions.Exit(1)
