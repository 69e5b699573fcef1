"""Which set a command means when it is given a module and no `--set`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

import click
from click.core import ParameterSource

from varstack.cli.client.lookups import all_of
from varstack.cli.client.service import Client, route
from varstack.cli.documents import Document
from varstack.cli.output.diagnostics import warn

TEMPORARY_SET = "temporary"


def by_set(
    client: Client, environment: str, module: str | None, set_name: str, names: Iterable[str]
) -> dict[str, list[str]]:
    """The names, under the environment's own normal set where each wins for the module, or `set_name`.

    The temporary set is passed over, or a lasting value would end with what it replaced.
    """
    if (
        not module
        or click.get_current_context().get_parameter_source("set_name") is not ParameterSource.DEFAULT
    ):
        return {set_name: list(names)}
    own = all_of(client, route("environments", environment, "sets"))
    ranked = sorted(own, key=lambda found: (found["rank"], found["name"]), reverse=True)
    usable = [
        found
        for found in ranked
        if found["tier"] == "normal" and found["name"] != TEMPORARY_SET and _applies(found, module)
    ]
    placed: dict[str, list[str]] = {}
    for name in names:
        home = next((found["name"] for found in usable if name in found["variables"]), set_name)
        placed.setdefault(home, []).append(name)
    if any(found["name"] == set_name in placed and not _applies(found, module) for found in own):
        warn("not_applied", f"{environment}/{set_name} doesn't apply to {module}", "Name another with --set.")
    return placed


def _applies(found: Document, module: str) -> bool:
    return any(fnmatchcase(module, glob) for glob in found["modules"] or ["*"])
