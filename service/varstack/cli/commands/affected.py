"""`varstack affected`."""

import click

from varstack.cli.client.lookups import all_of
from varstack.cli.client.service import connect, route
from varstack.cli.options import filter_option, json_option
from varstack.cli.output.progress import progress
from varstack.cli.output.results import listing, some_of


@click.command()
@click.option(
    "--since",
    metavar="REVISION|fetch",
    default="fetch",
    show_default=True,
    help="A revision, or what each module's last fetch got.",
)
@filter_option("environment")
@filter_option("module")
@json_option
def affected(since: str, environment: str | None, module: str | None) -> None:
    """List the modules whose final values or version have changed: those that need a plan.

    \b
    Example:
      varstack affected --since 41 --json
    """
    client = connect()
    with progress("Comparing"):
        items = all_of(client, route("affected"), since=since, environment=environment, module=module)
    rows = ([item["environment"], item["module"], some_of(item["variables"], 5)] for item in items)
    listing(items, ("environment", "module", "variables"), rows, "Nothing is affected.")
