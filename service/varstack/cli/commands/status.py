"""`varstack status`."""

import click

from varstack.cli.client.lookups import all_of
from varstack.cli.client.service import connect, route
from varstack.cli.documents import Document
from varstack.cli.options import filter_option, json_option
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.progress import progress
from varstack.cli.output.results import counted, listing, moment
from varstack.cli.output.terminal import Styled

_NOTHING_USED = "Nothing to check. Name an environment's modules with `varstack env update --use`."


@click.command()
@filter_option("environment")
@filter_option("module")
@json_option
def status(environment: str | None, module: str | None) -> None:
    """Check each environment against the modules that it uses.

    It exits with 1 if any has an error.

    \b
    Example:
      varstack status -e prod
    """
    client = connect()
    with progress("Checking"):
        items = all_of(client, route("status"), environment=environment, module=module)
    if module and not items:
        # A mistyped name must not pass for a module with no errors.
        client.get(route("modules", module, "versions"), limit=1)
    rows = (
        [item["environment"], item["module"], item["version"], _verdict(item), _endings(item)]
        for item in items
    )
    listing(items, ("environment", "module", "version", "status", "notes"), rows, _NOTHING_USED)
    show_diagnostics(
        {**found, "environment": item["environment"], "module": item["module"]}
        for item in items
        for found in item["diagnostics"]
        if found["severity"] != "info"
    )
    if not all(item["valid"] for item in items):
        raise click.exceptions.Exit(1)


def _verdict(item: Document) -> Styled:
    severities = [found["severity"] for found in item["diagnostics"]]
    counts = [counted(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities]
    if item["valid"]:
        return Styled(", ".join(["ok", *counts]), "changed" if counts else "good")
    return Styled(", ".join(counts), "bad")


def _endings(item: Document) -> str:
    notes = [f"{name} is temporary until {moment(end)}" for name, end in item.get("temporary", {}).items()]
    own = [
        "advisory" if item.get("advisory") else "",
        f"ends {moment(item['expires_at'])}" if "expires_at" in item else "",
    ]
    return "; ".join(filter(None, [*own, *notes]))
