"""`varstack tfvars`: print a module's final values."""

from pathlib import Path
from typing import Any

import click

from varstack.cli.client.service import connect, route
from varstack.cli.commands.resolve_options import resolve_body, resolve_options
from varstack.cli.failures import file_error
from varstack.cli.input_options import TakesVariables
from varstack.cli.options import environment_option, json_option, module_option, output_option
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.masking import mask_report
from varstack.cli.output.results import wants_json
from varstack.cli.output.terminal import print_document
from varstack.cli.private_files import open_private
from varstack.model.exact_json import dumps

_FORMATS = {".tfvars": "hcl", ".json": "json"}


@click.command(cls=TakesVariables)
@environment_option()
@module_option()
@click.option(
    "--format", "form", type=click.Choice(["json", "hcl"]), help="By default json, or hcl for -o NAME.tfvars."
)
@click.option("--defaults", is_flag=True, help="Add the variables that are on their default.")
@click.option(
    "--ephemeral",
    type=click.Choice(["omit", "include", "only"]),
    default="omit",
    show_default=True,
    help="What to do with ephemeral variables.",
)
@output_option
@resolve_options
@json_option
def tfvars(form: str | None, defaults: bool, output: Path | None, **choices: Any) -> None:
    """Print a module's final values, secrets included.

    If any is missing or wrong, it gives none of them.

    \b
    Example:
      varstack tfvars -e prod -m network -o prod.auto.tfvars.json
    """
    if wants_json() and form == "hcl":
        raise click.UsageError("Give only one of --json and --format hcl.")
    if output and choices["ephemeral"] != "omit":
        raise click.UsageError(
            "An ephemeral value is never written to a file. Use `varstack run`, or a pipe."
        )
    form = _format("json" if wants_json() else form, output)
    body = resolve_body(**choices, format=form, defaults="include" if defaults else None, reveal=True)
    report = connect().post(route("resolve"), body)
    mask_report(report)
    show_diagnostics(diagnostic for diagnostic in report["diagnostics"] if diagnostic["severity"] != "info")
    text = report["tfvars"] if form == "hcl" else f"{dumps(report['tfvars'], indent=True)}\n"
    if output is None:
        print_document(text)
        return
    try:
        with open_private(output) as file:
            file.write(text.encode())
    except OSError as failure:
        raise file_error(output, failure, "write") from None


def _format(asked: str | None, output: Path | None) -> str:
    """The format to write. It must suit the file's name, since Terraform goes by the name alone."""
    named = _FORMATS.get(output.suffix) if output else None
    if asked and named and asked != named:
        raise click.UsageError(f"Terraform reads a file of that name as {named}, not as {asked}.")
    return asked or named or "json"
