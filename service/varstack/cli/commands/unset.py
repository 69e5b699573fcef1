"""`varstack unset`: remove stored values, or parts of them."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import click

from varstack.cli.api_types import EntryBody, Outcome, SetView
from varstack.cli.client.lookups import own_sets
from varstack.cli.client.service import connect, route
from varstack.cli.entry_input import values_body
from varstack.cli.options import (
    environment_option,
    module_option,
    names_in,
    placed_set_option,
    reviewed_write_options,
)
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.writes import changed_sets, show_write
from varstack.cli.value_paths import split_target
from varstack.engine.suggestions import did_you_mean


@click.command()
@click.argument("words", metavar="NAME...", nargs=-1, required=True, shell_complete=names_in("variables"))
@environment_option()
@module_option(required=False, text="Without --set, remove it where this module gets it from.")
@placed_set_option
@reviewed_write_options
def unset(
    words: Sequence[str], environment: str, module: str | None, set_name: str | None, **writing: Any
) -> None:
    """Remove stored values, or parts of them. Their history stays.

    \b
    Examples:
      varstack unset -e prod replicas --message "Back to the default"
      varstack unset -e prod 'subnets[1]' tags.owner
      varstack unset -e prod replicas --set temporary
    """
    client, removals = connect(), _removals(words)
    before = own_sets(client, environment)
    body = values_body(removals, module, set_name)
    outcome = client.write("PATCH", route("environments", environment, "values"), body, **writing)
    stored = [name for place in outcome["sets"] if place in before for name in before[place]["variables"]]
    for name in removals:
        if name not in stored:
            _warn_not_stored(name, list(outcome["sets"]), before, stored)
    # With --json, a change to one set has that set's fields.
    only, *others = outcome["sets"].values()
    show_write(
        outcome if others or not only else cast(Outcome, {**only, **outcome}), changed_sets(before, outcome)
    )


def _warn_not_stored(name: str, places: list[str], sets: Mapping[str, SetView], known: list[str]) -> None:
    holder = next((own["name"] for own in sets.values() if name in own["variables"]), None)
    hint = f"Add --set {holder}, which has it." if holder else did_you_mean(name, known)
    warn("not_stored", f'{" or ".join(places)} has no "{name}"', hint)


def _removals(words: Sequence[str]) -> dict[str, EntryBody | None]:
    """The entries that remove these names and paths. Higher indexes go first, so that none shifts another."""
    targets = dict(map(split_target, words))
    if any(text is not None for text in targets.values()):
        raise click.UsageError("Give names alone, with no value.")
    removals: dict[str, EntryBody | None] = {}
    for target in sorted(
        targets, key=lambda target: [(len(key), key) for key in target.pointer.split("/")], reverse=True
    ):
        steps = (removals.get(target.name) or {}).get("patch", [])
        removals[target.name] = {"patch": [*steps, target.removal()]} if target.pointer else None
    return removals
