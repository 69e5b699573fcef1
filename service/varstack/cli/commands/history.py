"""`varstack history`, `rollback` and `purge`: see, restore and destroy earlier values."""

from functools import partial
from typing import Any

import click
from click.core import ParameterSource

from varstack.cli.client.lookups import find_set, search_audit
from varstack.cli.client.service import connect, route
from varstack.cli.confirmation import confirm
from varstack.cli.options import (
    environment_option,
    json_option,
    limit_option,
    names_in,
    reviewed_write_options,
    set_option,
    yes_option,
)
from varstack.cli.output.events import show_events
from varstack.cli.output.results import name_list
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
    search = partial(search_audit, connect(), route("audit"), limit, environment, variable=variable)
    items = search(**scope)
    is_named = click.get_current_context().get_parameter_source("set_name") is not ParameterSource.DEFAULT
    if variable and not (items or everywhere or is_named):
        # `set` chooses the set by itself, so the value may never have been in main.
        items = search()
    if not (items or everywhere):
        searched = "its own sets were" if variable and not is_named else f"the set {set_name} was"
        note(Styled(f"Only {searched} searched. --all adds the others.", "faint"))
    show_events(items)


@click.command()
@click.argument("revision", type=click.IntRange(min=0))
@click.argument("names", metavar="[VARIABLE]...", nargs=-1, shell_complete=names_in("variables"))
@environment_option()
@set_option
@click.option("--variable", "more", metavar="NAME", multiple=True, help="The same as a VARIABLE.")
@click.option("--keep-secrets", is_flag=True, help="Leave every secret as it is now.")
@reviewed_write_options
def rollback(
    revision: int,
    names: tuple[str, ...],
    more: tuple[str, ...],
    environment: str,
    set_name: str,
    keep_secrets: bool,
    **writing: Any,
) -> None:
    """Make a set, or some of its variables, what it was at REVISION, as a new revision.

    It brings back a deleted set too.

    \b
    Examples:
      varstack rollback 41 -e prod --keep-secrets --dry-run
      varstack rollback 41 replicas -e prod
    """
    client, place = connect(), f"{environment}/{set_name}"
    before = find_set(client, environment, set_name)
    choices = {"variables": [*names, *more], "keep_secrets": keep_secrets}
    body = {"revision": revision, **{name: chosen for name, chosen in choices.items() if chosen}}
    outcome = client.write(
        "POST", route("environments", environment, "sets", set_name, "rollback"), body, **writing
    )
    show_write(outcome, set_lines(place, before, outcome, outcome.get("paths", {}).get(place)))


@click.command()
@click.argument("names", metavar="VARIABLE...", nargs=-1, required=True, shell_complete=names_in("variables"))
@environment_option()
@set_option
@click.option(
    "--keep-current", is_flag=True, help="Destroy only the earlier versions, so that fetches go on."
)
@yes_option
@reviewed_write_options
def purge(
    names: tuple[str, ...], environment: str, set_name: str, keep_current: bool, yes: bool, **writing: Any
) -> None:
    """Destroy every version of stored values, for good. It needs the admin role.

    \b
    Example:
      varstack purge -e prod db_password --keep-current
    """
    client = connect()
    what = f"every {'earlier ' * keep_current}version of {name_list(names)} in {environment}/{set_name}"
    if not (yes or writing["dry_run"]):
        confirm(
            f"Destroy {what}{'' if keep_current else ', the current one too'}, and its past under "
            "earlier names and in copies (--dry-run lists those)? It cannot be undone."
        )
    body = {"variables": names, "keep_current": keep_current}
    outcome = client.write(
        "POST", route("environments", environment, "sets", set_name, "purge"), body, **writing
    )
    show_write(outcome, [[Styled("purge", "bad"), f" {what}"]])
