"""`varstack unset`."""

from collections.abc import Sequence
from typing import Any

import click

from varstack.cli.client.lookups import set_route
from varstack.cli.client.service import connect, route
from varstack.cli.options import (
    environment_option,
    module_option,
    names_in,
    reviewed_write_options,
    set_option,
)
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.writes import changed_sets, show_write
from varstack.cli.placing import by_set
from varstack.cli.value_paths import split_target
from varstack.engine.suggestions import did_you_mean
from varstack.model.exact_json import Document


@click.command()
@click.argument("words", metavar="NAME...", nargs=-1, required=True, shell_complete=names_in("variables"))
@environment_option()
@module_option(required=False, text="Without --set, remove it where this module gets it from.")
@set_option
@reviewed_write_options
def unset(words: Sequence[str], environment: str, module: str | None, set_name: str, **writing: Any) -> None:
    """Remove stored values, or parts of them. Their history stays.

    \b
    Examples:
      varstack unset -e prod replicas --message "Back to the default"
      varstack unset -e prod 'subnets[1]' tags.owner
    """
    client, removals = connect(), _removals(words)
    before: dict[str, Document] = {}
    sets: dict[str, Document] = {}
    for home, names in by_set(client, environment, module, set_name, removals).items():
        place = f"{environment}/{home}"
        before[place] = client.get(set_route(environment, home))
        sets[place] = {"variables": {name: removals[name] for name in names}}
        for name in names:
            if name not in before[place]["variables"] and removals[name] is None:
                warn("not_stored", f'{place} has no "{name}"', did_you_mean(name, before[place]["variables"]))
    if len(sets) == 1:
        outcome = client.write("PATCH", set_route(environment, home), sets[place], **writing)
        show_write(outcome, changed_sets(before, outcome | {"sets": {place: outcome}}))
    else:
        outcome = client.write("POST", route("changes"), {"sets": sets}, **writing)
        show_write(outcome, changed_sets(before, outcome))


def _removals(words: Sequence[str]) -> dict[str, Document | None]:
    """The last index goes first, so that each means the element that is there now."""
    targets = dict(map(split_target, words))
    if any(text is not None for text in targets.values()):
        raise click.UsageError("Give names alone, with no value.")
    removals: dict[str, Document | None] = {}
    for target in sorted(
        targets, key=lambda it: [(len(key), key) for key in it.pointer.split("/")], reverse=True
    ):
        steps = (removals.get(target.name) or {}).get("patch", [])
        removals[target.name] = {"patch": [*steps, target.removal()]} if target.pointer else None
    return removals
