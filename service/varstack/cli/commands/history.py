"""`varstack history` and `varstack rollback`."""

from typing import Any

import click

from varstack.cli.client.lookups import find_set, search_audit, set_route
from varstack.cli.client.service import connect, route
from varstack.cli.options import (
    environment_option,
    json_option,
    limit_option,
    names_in,
    set_option,
    write_options,
)
from varstack.cli.output.events import show_events
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.writes import set_lines, show_write


@click.command()
@click.argument("variable", required=False, shell_complete=names_in("variables"))
@environment_option()
@set_option
@click.option(
    "--all", "everywhere", is_flag=True, help="Every set, those that it inherits too, and the settings."
)
@limit_option
@json_option
def history(variable: str | None, environment: str, set_name: str, everywhere: bool, limit: int) -> None:
    """Show how a set or a variable changed, newest first.

    \b
    Example:
      varstack history replicas -e prod
    """
    scope: dict[str, Any] = {"inherited": True} if everywhere else {"set": set_name}
    items = search_audit(connect(), route("audit"), limit, environment, variable=variable, **scope)
    if not (items or everywhere):
        note(Styled(f"Only the set {set_name} was searched. --all adds the others.", "faint"))
    show_events(items)


@click.command()
@click.argument("revision", type=click.IntRange(min=0))
@environment_option()
@set_option
@write_options
def rollback(revision: int, environment: str, set_name: str, **writing: Any) -> None:
    """Make a set what it was at REVISION, as a new revision.

    It brings back a deleted set too.

    \b
    Example:
      varstack rollback 41 -e prod --dry-run
    """
    client = connect()
    before = find_set(client, environment, set_name)
    outcome = client.write(
        "POST", set_route(environment, set_name, "rollback"), {"revision": revision}, **writing
    )
    show_write(outcome, set_lines(f"{environment}/{set_name}", before, outcome))
