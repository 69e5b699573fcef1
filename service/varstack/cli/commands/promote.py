"""`varstack promote`: copy values from one environment to another."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click
from click.core import ParameterSource

from varstack.cli.api_types import PromotionBody, Report, SetView
from varstack.cli.client.lookups import find_set, list_all, own_sets, set_route
from varstack.cli.client.service import Client, connect, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.options import names_in, reviewed_write_options, set_option, split_lists
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.results import name_list
from varstack.cli.output.sources import name_source
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.values import SET_DEFAULTS, settings_of
from varstack.cli.output.writes import changed_sets, show_notes, show_write
from varstack.engine.suggestions import did_you_mean
from varstack.model.exact_json import Document
from varstack.model.names import EVERYTHING, matches


@click.command()
@click.argument("origin", metavar="FROM", shell_complete=names_in("environments"))
@click.argument("target", metavar="TO", shell_complete=names_in("environments"))
@click.argument("names", metavar="[VARIABLE]...", nargs=-1, shell_complete=names_in("variables"))
@click.option("--all", "everything", is_flag=True, help="All but the secrets.")
@click.option(
    "-m",
    "--module",
    metavar="NAME",
    shell_complete=names_in("modules"),
    help="Promote this module's final values.",
)
@click.option(
    "--except",
    "excepted",
    metavar="NAMES",
    multiple=True,
    callback=split_lists,
    help="With -m and --all: more to leave.",
)
@set_option
@click.option("--to-set", metavar="NAME", help="The set to copy into. By default, the one of the same name.")
@reviewed_write_options
def promote(
    origin: str,
    target: str,
    names: Sequence[str],
    everything: bool,
    module: str | None,
    excepted: list[str] | None,
    set_name: str,
    to_set: str | None,
    **writing: Any,
) -> None:
    """Give a module in TO the final values that it has in FROM, which may be NAME@REVISION.

    Inherited, merged and default values count too, and no other module's values change. The service makes
    the copy, so no secret passes through here. A secret is promoted only if it is named.

    Without -m, it copies the entries of one set, whether or not they win. A set that has to be made then gets
    the settings of the one that it is copied from.

    \b
    Examples:
      varstack promote staging@41 prod -m network --all --except hostname --dry-run
      varstack promote staging prod replicas instance_type
    """
    if not (names or everything):
        raise click.UsageError("Name the variables to copy, or give --all.")
    if module:
        is_named = click.get_current_context().get_parameter_source("set_name") is not ParameterSource.DEFAULT
        if to_set or is_named or (names and (everything or excepted)):
            raise click.UsageError("With -m, give either variables or --all. It finds the sets by itself.")
        body: PromotionBody = {"from": origin, "to": target, "module": module}
        if everything:
            body.update({"all": True, "except": excepted or []})
        else:
            body["variables"] = list(names)
        _promote_values(body, writing)
    elif excepted:
        raise click.UsageError("--except needs -m.")
    else:
        _copy_entries(origin, target, names, everything, set_name, to_set, writing)


def _promote_values(body: PromotionBody, writing: Document) -> None:
    client = connect()
    before = own_sets(client, body["to"])
    outcome = client.write("POST", route("promotions"), body, **writing)
    show_notes(outcome)
    show_write(outcome, changed_sets(before, outcome))


def _copy_entries(
    origin: str,
    target: str,
    names: Sequence[str],
    everything: bool,
    set_name: str,
    to_set: str | None,
    writing: Document,
) -> None:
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
    if not writing["emergency"]:
        writing["message"] = writing["message"] or f"Promote from {origin}/{set_name}"
    outcome = client.write(
        "POST", route("changes"), {"sets": {place: {**settings, "variables": copies}}}, **writing
    )
    # The write is done, so a failure of this courtesy must not look like a failure of the write.
    with suppress(CommandError):
        _warn_of_losers(client, source, chosen)
    show_write(outcome, changed_sets({place: before}, outcome))


def _warn_of_losers(client: Client, source: SetView, names: Sequence[str]) -> None:
    """Warn of each copied entry that another one overrides: it is not the value that was tested."""
    origin = source["environment"]
    seen = list_all(client, route("environments", origin, "sets"), inherited=True)
    held = {
        name
        for variable_set in seen
        if (variable_set["environment"], variable_set["name"]) != (origin, source["name"])
        for name in variable_set["variables"]
    }
    doubtful = [name for name in names if name in held]
    for module in client.get(route("environments", origin))["uses"] if doubtful else ():
        try:
            report: Report | None = client.post(
                route("resolve"), {"environment": origin, "module": module, "preview": False}
            )
        except ProblemError as refusal:
            report = refusal.report
        variables = report["variables"] if report else {}
        for name in list(doubtful) if matches(source["modules"] or EVERYTHING, module) else ():
            winner = variables[name]["source"] if name in variables else None
            if winner and (winner.get("environment"), winner.get("name")) != (origin, source["name"]):
                doubtful.remove(name)
                summary = f'the copied "{name}" loses to {name_source(winner)} for {module} in {origin}'
                warn("not_the_winner", summary, f"To promote the final value, add -m {module}.")


def _all_but_secrets(source: SetView, target: SetView | None, named: Sequence[str]) -> list[str]:
    """The names that `--all` copies: all but temporary values, and those sensitive on either side."""
    sides = [side["variables"] for side in (source, target) if side]
    rest = [
        name for name, entry in source["variables"].items() if name not in named and "expires_at" not in entry
    ]
    secrets = [name for name in rest if any(side[name]["sensitive"] for side in sides if name in side)]
    if secrets:
        note(Styled(f"Secrets not copied, since they weren't named: {name_list(secrets)}", "faint"))
    return [name for name in rest if name not in secrets]


def _not_stored(client: Client, source: SetView, name: str) -> CommandError:
    sets = list_all(client, route("environments", source["environment"], "sets"))
    holders = [variable_set["name"] for variable_set in sets if name in variable_set["variables"]]
    hint = f"Add --set {holders[0]}, which has it." if holders else did_you_mean(name, source["variables"])
    return CommandError("not_stored", f'{source["environment"]}/{source["name"]} has no "{name}"', hint)
