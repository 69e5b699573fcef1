"""`varstack status`."""

import click

from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.options import filter_option, json_option
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.progress import progress
from varstack.cli.output.results import print_result
from varstack.cli.output.statuses import deduplicate, diagnostics_of, status_table

_NOTHING_USED = "Nothing to check. Name an environment's modules with `varstack env update --use`."


@click.command()
@filter_option("environment")
@filter_option("module")
@click.option("--read-secrets", is_flag=True, help="Also read each winning secret_ref. It needs a resolver.")
@json_option
def status(environment: str | None, module: str | None, read_secrets: bool) -> None:
    """Show whether each used module is valid, what was applied, and what is pending.

    It exits with 1 if any has an error. Being pending is not an error.

    \b
    Example:
      varstack status -e prod
    """
    client = connect()
    secrets = "read" if read_secrets else None
    with progress("Checking"):
        items = list_all(client, route("status"), environment=environment, module=module, secrets=secrets)
    if module and not items:
        # A mistyped name must not pass for a module with no errors.
        client.get(route("modules", module, "versions"), limit=1)
    print_result({"items": items}, status_table(items) if items else [[_NOTHING_USED]])
    show_diagnostics(deduplicate(found for found in diagnostics_of(items) if found["severity"] != "info"))
    if not all(item["valid"] for item in items):
        raise click.exceptions.Exit(1)
