"""`varstack sync`: store a repository's modules, environments and values in the service."""

from pathlib import Path
from typing import Any

import click

from varstack.cli.options import exit_code_option, reviewed_write_options, yes_option
from varstack.cli.output.results import wants_json


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@yes_option
@click.option(
    "--adopt", is_flag=True, help="Take over what no repository keeps. With --force, also what another keeps."
)
@click.option("--allow-older", is_flag=True, help="Sync though this checkout lacks the commit synced last.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="Markdown is for a pull request's comment.",
)
@exit_code_option("Exit with 2 if the files and the service differ, or a value set by hand beats one.")
@reviewed_write_options
def sync(folder: Path, form: str, exit_code: bool, **options: Any) -> None:
    """Make the service what varstack.toml and its files say.

    Modules, environments and values arrive in one revision, after a preview. What the files no longer have is
    removed, but never an environment, or a secret that was set by hand.

    \b
    Examples:
      varstack sync
      varstack sync --dry-run --format markdown > comment.md
    """
    if form == "markdown" and wants_json():
        raise click.UsageError("Give only one of --json and --format markdown.")
    # Imported here, so that `varstack --help` and completion don't load the engine.
    from varstack.cli.repository.syncing.sync_run import SyncOptions, run_sync

    if run_sync(folder, SyncOptions(as_markdown=form == "markdown", **options)) and exit_code:
        raise click.exceptions.Exit(2)
