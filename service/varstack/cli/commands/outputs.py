"""`varstack outputs`: what modules have published for others to read."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from varstack.cli.api_types import OutputView
from varstack.cli.client.lookups import used_modules
from varstack.cli.client.service import connect, route
from varstack.cli.confirmation import confirm
from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.options import (
    GroupWithDefault,
    combine_options,
    environment_option,
    json_option,
    module_option,
    yes_option,
)
from varstack.cli.output.results import Line, count_of, format_time, name_list, print_list
from varstack.cli.output.terminal import Styled, is_terminal
from varstack.cli.output.values import SENSITIVE, Displayed, Label, abbreviate
from varstack.cli.output.writes import show_write
from varstack.cli.repository.toml_file import find_file
from varstack.cli.run.checkout_values import find_repository_module
from varstack.cli.terraform_outputs import read_outputs
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.importing.decoding import decode_text

_write_options = combine_options(
    environment_option(),
    module_option(),
    click.option("--message", help="Why, for the audit trail."),
    click.option("--dry-run", is_flag=True, help="Show the effect on the readers, and change nothing."),
    json_option,
)


@click.group(cls=GroupWithDefault)
def outputs() -> None:
    """See and publish the outputs that other modules read.

    \b
    Example:
      varstack outputs list -e prod
    """


@outputs.command("list")
@environment_option()
@module_option(required=False, text="Only this module. By default all that the environment uses.")
@click.option("--revision", type=click.IntRange(min=0), help="As of this revision.")
@json_option
def list_outputs(environment: str, module: str | None, revision: int | None) -> None:
    """List what is published in an environment. It is the default.

    \b
    Example:
      varstack outputs list -e prod -m network
    """
    client = connect()
    published = {
        name: client.get(route("environments", environment, "modules", name, "outputs"), revision=revision)[
            "outputs"
        ]
        for name in ([module] if module else used_modules(client, environment))
    }
    items = [
        {"module": owner, "name": name, **output}
        for owner, own in published.items()
        for name, output in own.items()
    ]
    heading = ("module", "output", "value", "revision", "published", "by", "run")
    print_list(items, heading, _rows(published), "Nothing is published.")


@outputs.command()
@click.argument("file", required=False, type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--publish", "sensitive", metavar="NAME", multiple=True, help="Send this output though it is sensitive."
)
@click.option("--run", metavar="ID", help="The apply that made them, so that newer outputs are not replaced.")
@_write_options
def publish(
    file: Path | None, environment: str, module: str, sensitive: tuple[str, ...], **query: Any
) -> None:
    """Publish what `terraform output -json` prints, from FILE or stdin. It needs the deployer role.

    They replace all of the module's outputs there. `varstack run` does this after each apply.

    \b
    Example:
      terraform output -json | varstack outputs publish -e prod -m network
    """
    given = read_outputs(_read(file), [*sensitive, *_configured(module)])
    if not given:
        detail = (
            "Terraform may have run in the wrong folder. To remove them all, use `varstack outputs withdraw`."
        )
        raise CommandError("missing_value", "there are no outputs to publish", detail)
    outcome = connect().write(
        "PUT", route("environments", environment, "modules", module, "outputs"), given, **query
    )
    lines: list[Line] = [[f"{count_of(len(given), 'output')} of {module} in {environment}"]]
    if unsent := [name for name, output in given.items() if "value" not in output]:
        lines.append([Styled(f"Sensitive, and not sent without --publish: {name_list(unsent)}", "faint")])
    show_write(outcome, lines)


@outputs.command()
@_write_options
def withdraw(environment: str, module: str, **query: Any) -> None:
    """Withdraw a module's outputs, so that its readers wait. It needs the deployer role.

    \b
    Example:
      varstack outputs withdraw -e pr-123 -m network
    """
    outcome = connect().delete(route("environments", environment, "modules", module, "outputs"), **query)
    show_write(outcome, [[f"withdraw the outputs of {module} in {environment}"]])


@outputs.command()
@click.argument("names", metavar="OUTPUT...", nargs=-1, required=True)
@click.option(
    "--keep-current", is_flag=True, help="Destroy only the earlier versions, so that fetches go on."
)
@yes_option
@_write_options
def purge(
    names: tuple[str, ...], environment: str, module: str, keep_current: bool, yes: bool, **query: Any
) -> None:
    """Destroy every value that some outputs have had, for good. It needs the admin role.

    \b
    Example:
      varstack outputs purge -e prod -m database password --keep-current
    """
    client = connect()
    what = f"every {'earlier ' * keep_current}value of {name_list(names)} from {module} in {environment}"
    if not (yes or query["dry_run"]):
        confirm(f"Destroy {what}? It cannot be undone.")
    path = route("environments", environment, "modules", module, "outputs", "purge")
    outcome = client.write("POST", path, {"outputs": names, "keep_current": keep_current}, **query)
    show_write(outcome, [[Styled("purge", "bad"), f" {what}"]])


def _read(file: Path | None) -> str:
    """PowerShell redirects to UTF-16, so that is read too."""
    if file and str(file) != "-":
        data = read_bytes(file)
    elif not sys.stdin or is_terminal(sys.stdin):
        raise click.UsageError("Give a FILE, or pipe `terraform output -json` in.")
    else:
        data = sys.stdin.buffer.read()
    try:
        return decode_text(str(file or "stdin"), data)
    except DiagnosticError as failure:
        first = failure.diagnostics[0]
        raise CommandError(first.code, first.summary, first.detail) from None


def _configured(module: str) -> tuple[str, ...]:
    """The sensitive outputs that this folder's varstack.toml has the module publish."""
    path = find_file(Path())
    own = find_repository_module(path, module) if path else None
    return own.publish if own else ()


def _rows(published: Mapping[str, Mapping[str, OutputView]]) -> Iterator[Line]:
    for module, own in published.items():
        for name, output in own.items():
            stamp = [
                str(output["revision"]),
                format_time(output["at"]),
                output["actor"],
                output.get("run", ""),
            ]
            yield [module, name, abbreviate(_shown(output)), *stamp]


def _shown(output: OutputView) -> Displayed:
    if output.get("purged"):
        return Label("(purged)")
    if not output.get("published", True):
        return Label("(sensitive, and not sent)")
    return SENSITIVE if output.get("redacted") else output.get("value", Label("(too large to show)"))
