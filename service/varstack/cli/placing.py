"""Which set a command means when it is given a module and no `--set`."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

import click
from click.core import ParameterSource

from varstack.cli.client.lookups import all_of, find_set
from varstack.cli.client.service import Client, route
from varstack.cli.output.diagnostics import warn
from varstack.model.exact_json import Document

TEMPORARY_SET = "temporary"


def placed_entries(
    client: Client, environment: str, module: str | None, set_name: str, entries: Mapping[str, Document]
) -> tuple[dict[str, Document | None], dict[str, Document]]:
    """By `environment/set`: each set as it is, and its patch. What expires goes to the temporary set."""
    homes = by_set(client, environment, module, set_name, entries)
    before = {home: find_set(client, environment, home) for home in homes}
    placed = {home: {name: entries[name] for name in names} for home, names in homes.items()}
    if any("expires_at" in entry for entry in entries.values()) and not set_is_named():
        before = {TEMPORARY_SET: (temporary := find_set(client, environment, TEMPORARY_SET))}
        overridden = temporary["variables"] if temporary else {}
        placed = {
            TEMPORARY_SET: {
                name: entry if name in overridden else _over_a_copy(entry, environment, home, name)
                for home, held in placed.items()
                for name, entry in held.items()
            }
        }
    return (
        {f"{environment}/{home}": found for home, found in before.items()},
        {f"{environment}/{home}": {"variables": held} for home, held in placed.items()},
    )


def _over_a_copy(entry: Document, environment: str, home: str, name: str) -> Document:
    """A change to a part needs the rest of the lasting value."""
    source = {"environment": environment, "set": home, "variable": name}
    return entry | {"copy_of": source} if entry.keys() & {"patch", "redacted"} else entry


def set_is_named() -> bool:
    return click.get_current_context().get_parameter_source("set_name") is not ParameterSource.DEFAULT


def by_set(
    client: Client, environment: str, module: str | None, set_name: str, names: Iterable[str]
) -> dict[str, list[str]]:
    """The names, under the environment's own normal set where each wins for the module, or `set_name`.

    The temporary set is passed over, or a lasting value would end with what it replaced.
    """
    if not module or set_is_named():
        return {set_name: list(names)}
    own = all_of(client, route("environments", environment, "sets"))
    ranked = sorted(own, key=lambda found: (found["rank"], found["name"]), reverse=True)
    usable = [
        found
        for found in ranked
        if found["tier"] == "normal" and found["name"] != TEMPORARY_SET and applies(found, module)
    ]
    placed: dict[str, list[str]] = {}
    for name in names:
        home = next((found["name"] for found in usable if name in found["variables"]), set_name)
        placed.setdefault(home, []).append(name)
    if any(found["name"] == set_name in placed and not applies(found, module) for found in own):
        warn("not_applied", f"{environment}/{set_name} doesn't apply to {module}", "Name another with --set.")
    return placed


def applies(found: Document, module: str) -> bool:
    return any(fnmatchcase(module, glob) for glob in found["modules"] or ["*"])
