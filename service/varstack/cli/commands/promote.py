"""`varstack promote`."""

from collections.abc import Sequence
from typing import Any

import click

from varstack.cli.client.lookups import all_of, find_set, set_route
from varstack.cli.client.service import Client, connect, route
from varstack.cli.documents import Document
from varstack.cli.failures import CommandError
from varstack.cli.options import names_in, set_option, write_options
from varstack.cli.output.results import some_of
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.values import SET_DEFAULTS, settings_of
from varstack.cli.output.writes import set_lines, show_write
from varstack.engine.suggestions import did_you_mean


@click.command()
@click.argument("origin", metavar="FROM", shell_complete=names_in("environments"))
@click.argument("target", metavar="TO", shell_complete=names_in("environments"))
@click.argument("names", metavar="[VARIABLE]...", nargs=-1, shell_complete=names_in("variables"))
@click.option("--all", "everything", is_flag=True, help="Copy all of the set but its secrets.")
@set_option
@click.option("--to-set", metavar="NAME", help="The set to copy into. By default, the one of the same name.")
@write_options
def promote(
    origin: str,
    target: str,
    names: Sequence[str],
    everything: bool,
    set_name: str,
    to_set: str | None,
    **writing: Any,
) -> None:
    """Copy stored values from one environment to another.

    The service makes the copy, so no secret passes through here. A secret is copied only if it is named. A
    set that has to be made gets the settings of the one that it is copied from.

    \b
    Example:
      varstack promote staging prod replicas instance_type --dry-run
    """
    if not (names or everything):
        raise click.UsageError("Name the variables to copy, or give --all.")
    client, to_set = connect(), to_set or set_name
    source, before = client.get(set_route(origin, set_name)), find_set(client, target, to_set)
    for name in names:
        if name not in source["variables"]:
            raise _not_stored(client, source, name)
    chosen = [*names, *(_all_but_secrets(source, before, names) if everything else ())]
    copies = {
        name: {"copy_of": {"environment": origin, "set": set_name, "variable": name}} for name in chosen
    }
    place, settings = f"{target}/{to_set}", {} if before else settings_of(source, SET_DEFAULTS)
    writing["message"] = writing["message"] or f"Promote from {origin}/{set_name}"
    outcome = client.write(
        "POST", route("changes"), {"sets": {place: {**settings, "variables": copies}}}, **writing
    )
    show_write(outcome, set_lines(place, before, outcome["sets"].get(place)))


def _all_but_secrets(source: Document, target: Document | None, named: Sequence[str]) -> list[str]:
    """A name that is sensitive on either side is left out."""
    sides = [side["variables"] for side in (source, target) if side]
    rest = [name for name in source["variables"] if name not in named]
    secrets = [name for name in rest if any(side.get(name, {}).get("sensitive") for side in sides)]
    if secrets:
        note(Styled(f"Secrets not copied, since they weren't named: {some_of(secrets)}", "faint"))
    return [name for name in rest if name not in secrets]


def _not_stored(client: Client, source: Document, name: str) -> CommandError:
    sets = all_of(client, route("environments", source["environment"], "sets"))
    holders = [found["name"] for found in sets if name in found["variables"]]
    hint = f"Add --set {holders[0]}, which has it." if holders else did_you_mean(name, source["variables"])
    return CommandError("not_stored", f'{source["environment"]}/{source["name"]} has no "{name}"', hint)
