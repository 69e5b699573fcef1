"""`varstack edit`: change a set in the user's editor, as a tfvars file."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from varstack.cli.api_types import ChangedOutcome, SetChange
from varstack.cli.client.lookups import find_set
from varstack.cli.client.service import Client, connect, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.options import environment_option, reviewed_write_options, set_option
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.terminal import is_terminal, note
from varstack.cli.output.writes import changed_sets, show_write
from varstack.model.exact_json import Document

if TYPE_CHECKING:
    from varstack.cli.editing.scratch import ScratchFile

_TEXT_TYPES = ("string", "number", "bool", "any")


@click.command()
@environment_option(required=False)
@set_option
@click.option(
    "--resume", type=click.Path(path_type=Path), metavar="FILE", help="Go on with an edit that was not saved."
)
@reviewed_write_options
def edit(environment: str | None, set_name: str, resume: Path | None, **writing: Any) -> None:
    """Open a set in $VISUAL or $EDITOR as a tfvars file, without its secrets, and save what you change.

    Nothing that you typed is lost if it is refused, or if someone else changed the same entry meanwhile.

    \b
    Example:
      varstack edit -e prod --set network
    """
    if not (environment or resume):
        raise click.UsageError("Give the environment with -e.")
    client = connect()
    # Imported here, so that `varstack --help` and completion don't load the engine.
    from varstack.cli.editing.scratch import ScratchFile

    scratch = ScratchFile.resume(resume) if resume else _open(client, environment or "", set_name)
    is_done = False
    try:
        while not is_done:
            _run_editor(scratch.file)
            try:
                outcome = _save(client, scratch, writing)
            except CommandError as failure:
                if not is_terminal(sys.stdin):
                    raise
                show_diagnostics(failure.lines())
                if not click.confirm("Edit it again?", default=True, err=True):
                    raise click.exceptions.Exit(1) from None
                continue
            if outcome["dry_run"] and outcome["changed"]:
                return
            is_done = True
    finally:
        if is_done:
            scratch.discard()
        else:
            note(f"Your edit is kept. Go on with: varstack edit --resume {shlex.quote(str(scratch.file))}")


def _open(client: Client, environment: str, name: str) -> "ScratchFile":
    from varstack.cli.editing import set_file
    from varstack.cli.editing.scratch import OpenedSet, ScratchFile
    from varstack.cli.local_engine import engine_errors

    variable_set = find_set(client, environment, name)
    entries = variable_set["variables"] if variable_set else {}
    raw = [variable for variable, entry in entries.items() if "raw" in entry]
    expressions = [variable for variable in raw if _is_expression(client, variable, entries[variable]["raw"])]
    with engine_errors("invalid_file", f"{environment}/{name} cannot be shown as a tfvars file"):
        text = set_file.set_text(f"{environment}/{name}", entries, expressions)
        shown = set_file.fingerprints(set_file.read_text(f"{name}.tfvars", text.encode()))
    strings = [variable for variable in raw if variable not in expressions]
    return ScratchFile.create(
        OpenedSet(
            environment, name, variable_set["revision"] if variable_set else None, dict(shown), strings
        ),
        text,
    )


def _is_expression(client: Client, variable: str, text: str) -> bool:
    if not text.lstrip().startswith(("[", "{")):
        return False
    declared = client.get(route("variables", variable))["declared"]
    return bool(declared) and all(place["declaration"]["type"] not in _TEXT_TYPES for place in declared)


def _run_editor(file: Path) -> None:
    """Open the file in the user's editor. As with git, a shell runs the setting, which may have arguments."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if status := subprocess.run(["/bin/sh", "-c", f'{editor} "$@"', editor, file], check=False).returncode:
        raise CommandError(
            "editor_failed", f"the editor ended with the status {status}, so nothing was saved"
        )


def _save(client: Client, scratch: "ScratchFile", writing: Document) -> ChangedOutcome:
    from varstack.cli.editing import set_file
    from varstack.cli.local_engine import engine_errors

    opened, place = scratch.opened, f"{scratch.opened.environment}/{scratch.opened.set}"
    with engine_errors("invalid_file", "the file has errors, so nothing was saved"):
        variables = set_file.edits(
            opened.shown, set_file.read_text(str(scratch.file), scratch.read()), opened.raw_strings
        )
    before = find_set(client, opened.environment, opened.set)
    patch: SetChange = {"variables": variables}
    if opened.revision is None:
        patch["if_match"] = 0
    try:
        body = {"sets": {place: patch} if variables else {}}
        outcome = client.write("POST", route("changes"), body, based_on=opened.revision, **writing)
    except ProblemError as refusal:
        if refusal.code == "etag_mismatch":
            # Their change has been told now, so the next try may lie over it.
            opened.revision = before["revision"] if before else None
            scratch.keep_notes()
        raise
    show_write(outcome, changed_sets({place: before}, outcome))
    return outcome
