"""`varstack sets`: list, show, configure and delete an environment's sets."""

from collections.abc import Iterator
from typing import Any

import click

from varstack.cli.api_types import EntryView, SetView
from varstack.cli.client.lookups import find_set, list_all, set_route
from varstack.cli.client.service import connect, route
from varstack.cli.confirmation import confirm
from varstack.cli.options import (
    GroupWithDefault,
    environment_option,
    json_option,
    reviewed_write_options,
    set_name_option,
    set_option,
    split_lists,
    yes_option,
)
from varstack.cli.output.results import Line, count_of, format_time, print_list, print_result, table
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import NARROW, SET_DEFAULTS, abbreviate, content_of
from varstack.cli.output.writes import set_lines, show_write


@click.group(cls=GroupWithDefault)
def sets() -> None:
    """List, show, configure and delete an environment's sets.

    \b
    Example:
      varstack sets update -e global --set rules --tier enforced
    """


@sets.command("list")
@environment_option()
@click.option("--inherited", is_flag=True, help="Add the sets that it inherits.")
@json_option
def list_sets(environment: str, inherited: bool) -> None:
    """List an environment's sets.

    \b
    Example:
      varstack sets list -e prod --inherited
    """
    items = list_all(connect(), route("environments", environment, "sets"), inherited=inherited)
    rows = (
        [_place(item), str(len(item["variables"])), _traits(item), format_time(item["at"]), item["actor"]]
        for item in items
    )
    print_list(items, ("set", "values", "settings", "changed", "by"), rows, f"{environment} has no sets.")


@sets.command()
@environment_option()
@set_option
@click.option("--revision", type=click.IntRange(min=0), help="As of this revision.")
@json_option
def show(environment: str, set_name: str, revision: int | None) -> None:
    """Show a set's values, with secrets redacted.

    \b
    Example:
      varstack sets show -e prod --set network --revision 41
    """
    variable_set = connect().get(set_route(environment, set_name), revision=revision)
    print_result(variable_set, contents_lines(variable_set))


@sets.command()
@environment_option()
@set_option
@click.option("--description", help="What it is for.")
@click.option(
    "--tier",
    type=click.Choice(["fallback", "automatic", "normal", "enforced"]),
    help="Where it stands among sources.",
)
@click.option("--rank", type=int, help="Within one environment and tier, the higher rank wins.")
@click.option(
    "--modules", metavar="GLOBS", multiple=True, callback=split_lists, help="Whom it applies to; '' for all."
)
@click.option("--inheritable/--not-inheritable", default=None, help="Whether descendants see it.")
@reviewed_write_options
def update(environment: str, set_name: str, **options: Any) -> None:
    """Change a set's settings. The set is made if need be.

    \b
    Example:
      varstack sets update -e prod --set network --modules 'network,dns-*'
    """
    client, place = connect(), f"{environment}/{set_name}"
    settings = {name: value for name in SET_DEFAULTS if (value := options.pop(name)) is not None}
    before = find_set(client, environment, set_name)
    outcome = client.write("POST", route("changes"), {"sets": {place: settings}}, **options)
    show_write(outcome, set_lines(place, before, outcome["sets"].get(place)))


@sets.command()
@environment_option()
@set_name_option("The set.", required=True)
@yes_option
@reviewed_write_options
def delete(environment: str, set_name: str, yes: bool, **writing: Any) -> None:
    """Delete a set. `varstack rollback` can bring it back.

    \b
    Example:
      varstack sets delete -e prod --set old --yes
    """
    client, path = connect(), set_route(environment, set_name)
    before = client.get(path)
    if not (yes or writing["dry_run"]):
        confirm(f"Delete {_place(before)} and its {count_of(len(before['variables']), 'value')}?")
    outcome = client.delete(path, {"If-Match": f'"{before["revision"]}"'}, **writing)
    show_write(outcome, set_lines(_place(before), before, None))


def contents_lines(variable_set: SetView) -> Iterator[Line]:
    traits, description = _traits(variable_set), variable_set["description"]
    yield [
        Styled(f"set {_place(variable_set)}", "strong"),
        traits and f" ({traits})",
        description and f": {description}",
    ]
    rows: Iterator[Line] = (
        [name, abbreviate(content_of(entry), NARROW), Styled(_remarks(entry), "faint")]
        for name, entry in variable_set["variables"].items()
    )
    yield from table(rows, indent="  ")


def _place(variable_set: SetView) -> str:
    return f"{variable_set['environment']}/{variable_set['name']}"


def _remarks(entry: EntryView) -> str:
    remarks = [
        "merges" if entry["merge"] else "",
        f"until {format_time(entry['expires_at'])}" if "expires_at" in entry else "",
        "" if entry.get("promote", True) else "not promoted",
        entry["description"],
    ]
    return "; ".join(filter(None, remarks))


def _traits(variable_set: SetView) -> str:
    """The settings that aren't the usual ones."""
    traits = [
        "" if variable_set["tier"] == "normal" else variable_set["tier"],
        f"rank {variable_set['rank']}" if variable_set["rank"] else "",
        f"for {', '.join(variable_set['modules'])}" if variable_set["modules"] else "",
        "" if variable_set["inheritable"] else "not inherited",
    ]
    return "; ".join(filter(None, traits))
