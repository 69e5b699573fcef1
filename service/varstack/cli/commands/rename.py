"""`varstack rename`: rename a variable in every set that applies to a module."""

from typing import Any

import click

from varstack.cli.client.service import connect, route
from varstack.cli.options import module_option, names_in, reviewed_write_options
from varstack.cli.output.results import count_of, name_list
from varstack.cli.output.writes import show_notes, show_write


@click.command()
@click.argument("old", shell_complete=names_in("variables"))
@click.argument("new", shell_complete=names_in("variables"))
@module_option()
@click.option("--version", help="Move the pins of all that use the module to this version too.")
@reviewed_write_options
def rename(old: str, new: str, module: str, version: str | None, **writing: Any) -> None:
    """Rename a variable in every set that applies to a module, in one revision.

    Where another used module still declares the old name, it stays beside the new one.

    \b
    Example:
      varstack rename size instance_count -m network --version 2.0.0 --dry-run
    """
    body = {"module": module, "from": old, "to": new} | ({"version": version} if version else {})
    outcome = connect().write("POST", route("renames"), body, **writing)
    sets, environments = sorted(outcome["sets"]), outcome["environments"]
    lines = [[f"{old} -> {new} in {count_of(len(sets), 'set')}: {name_list(sets)}"]]
    if environments:
        lines.append(
            [f"with the settings of {count_of(len(environments), 'environment')}: {name_list(environments)}"]
        )
    show_notes(outcome)
    show_write(outcome, lines)
