"""`varstack set`: store values in an environment."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click

from varstack.cli.api_types import ChangedOutcome, EntryView, Outcome, SetView
from varstack.cli.client.lookups import list_all, own_sets
from varstack.cli.client.service import Client, connect, route
from varstack.cli.entry_input import (
    FORMS,
    assignments,
    content_from,
    entries_of,
    read_content,
    reference_from,
    values_body,
)
from varstack.cli.failures import CommandError
from varstack.cli.options import (
    environment_option,
    module_option,
    names_in,
    placed_set_option,
    reviewed_write_options,
)
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.values import Label
from varstack.cli.output.writes import changed_sets, show_write
from varstack.cli.times import FUTURE
from varstack.cli.value_paths import split_target
from varstack.engine.suggestions import did_you_mean


@click.command("set")
@click.argument(
    "words", metavar="NAME=VALUE... | NAME", nargs=-1, required=True, shell_complete=names_in("variables")
)
@environment_option()
@module_option(required=False, text="Write where this module gets the name from. --for holds for it alone.")
@placed_set_option
@click.option(
    "--as",
    "form",
    type=click.Choice(list(FORMS)),
    default="raw",
    help="How to read the value. By default, raw: by the declared type, as -var is.",
)
@click.option(
    "--sensitive", "--secret", is_flag=True, default=None, help="Mark the name sensitive, for good."
)
@click.option("--secret-ref", metavar="STORE:PATH[#KEY]", help="Store the address of a secret, not a value.")
@click.option("--secret-version", metavar="VERSION", help="The version's number, id or label.")
@click.option("--keep", is_flag=True, help="Keep the stored value, and change only what the options say.")
@click.option("--description", help="A note on the entry.")
@click.option("--merge/--no-merge", default=None, help="Merge its map over the value beneath it.")
@click.option("--promote/--no-promote", default=None, help="Whether a promotion of all values may touch it.")
@click.option(
    "--for", "expires_at", type=FUTURE, help="Override the value for a span such as 4h, or until a time."
)
@reviewed_write_options
def set_variable(
    words: Sequence[str],
    environment: str,
    module: str | None,
    set_name: str | None,
    form: str,
    secret_ref: str | None,
    secret_version: str | None,
    keep: bool,
    **options: Any,
) -> None:
    """Store values, each in the set where its name wins, or else in main. The set is made if need be.

    A NAME alone takes its value from stdin, or as a secret from a hidden prompt. A secret is never taken from
    the command line.

    \b
    Examples:
      varstack set -e prod replicas=3 'zones=["a", "b"]'
      varstack set -e prod 'subnets[1].cidr=10.0.2.0/24'
      varstack set -e prod replicas=9 --for 4h
      varstack set -e prod vpc_id=output.network.vpc_id --as expr
      varstack set -e prod db_password --sensitive < password.txt
      varstack set -e prod api_key --secret-ref 'vault:apps/prod#key'
    """
    client = connect()
    fields = {
        name: value
        for name in ("sensitive", "description", "merge", "promote", "expires_at")
        if (value := options.pop(name)) is not None
    }
    texts = assignments(words)
    alone = split_target(words[0])[0]
    if secret_version and not secret_ref:
        raise click.UsageError("--secret-version needs --secret-ref.")
    if bool(texts) + keep + bool(secret_ref) > 1:
        raise click.UsageError("Give only one of a value, --secret-ref and --keep.")
    if alone.pointer and (keep or secret_ref):
        raise click.UsageError("--keep and --secret-ref are for a whole entry, not a path into one.")
    if texts and fields.get("sensitive"):
        raise _on_command_line(alone.name)
    if texts:
        contents = [(target, content_from(target.name, text, form)) for target, text in texts]
    elif secret_ref:
        contents = [(alone, {"secret_ref": reference_from(secret_ref, secret_version)})]
    else:
        contents = [(alone, {"redacted": True} if keep else read_content(alone.name, form))]
    entries = entries_of([(target, {**content, **fields}) for target, content in contents])
    path, body = route("environments", environment, "values"), values_body(entries, module, set_name)
    before = own_sets(client, environment)
    if texts:
        _refuse_secrets(client.write("PATCH", path, body, dry_run=True, force=True), list(entries))
    outcome = client.write("PATCH", path, body, **options)
    # The write is done, so a failure of this courtesy must not look like a failure of the write.
    with suppress(CommandError):
        _warn_if_undeclared(client, outcome, list(entries), module)
    shown = outcome
    if not (texts or secret_ref or keep):
        after = {
            place: _without_value(before.get(place), changed, alone.name)
            for place, changed in outcome["sets"].items()
            if changed
        }
        shown = {**outcome, "sets": {**outcome["sets"], **after}, "paths": {}}
    show_write(outcome, changed_sets(before, shown))


def _without_value(before: SetView | None, after: SetView, name: str) -> SetView:
    """The set with this value hidden. What was piped in may be a secret that is not marked as one."""
    entry = after["variables"].get(name)
    if entry is None or entry["sensitive"] or (before and before["variables"].get(name) == entry):
        return after
    hidden: EntryView = {**entry, "value": Label("(from stdin, and not marked sensitive)")}
    return {**after, "variables": {**after["variables"], name: hidden}}


def _refuse_secrets(trial: ChangedOutcome, names: Sequence[str]) -> None:
    """Refuse a sensitive value that was given as an argument.

    Only a dry run tells which names are sensitive.
    """
    for after in filter(None, trial["sets"].values()):
        for name in names:
            if name in after["variables"] and after["variables"][name]["sensitive"]:
                raise _on_command_line(name)


def _on_command_line(name: str) -> CommandError:
    detail = (
        "Shell history and other processes can see it there. Give the name alone, and type or pipe the value."
    )
    return CommandError(
        "secret_in_arguments", f'"{name}" is sensitive, but its value is on the command line', detail
    )


def _warn_if_undeclared(client: Client, outcome: Outcome, names: Sequence[str], module: str | None) -> None:
    effects = (effect for effect in outcome["impact"] if module in (None, effect["module"]))
    changes = [change for effect in effects for change in effect["changes"]]
    sources = (change["after"]["source"] for change in changes if change["after"])
    # An expression may read a name that no module declares.
    if any(source and source.get("reads") for source in sources):
        return
    effective = {change["variable"] for change in changes}
    for name in (name for name in names if name not in effective):
        declared = client.get(route("variables", name))["declared"]
        if not any(module in (None, place["module"]) for place in declared):
            known = (item["name"] for item in list_all(client, route("variables")) if item["name"] != name)
            summary = f'"{name}" is not declared by {module or "any uploaded module"}'
            warn("undeclared", summary, did_you_mean(name, known))
