"""`varstack module`: upload module versions, and show what they declare."""

import io
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from varstack.cli.api_types import ModuleView, VersionSummary, VersionView
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.failures import ProblemError
from varstack.cli.options import (
    GroupWithDefault,
    dialect_option,
    exit_code_option,
    json_option,
    names_in,
    prefixed,
    reviewed_write_options,
    root_option,
)
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.progress import progress
from varstack.cli.output.results import (
    Line,
    count_of,
    format_time,
    name_list,
    print_list,
    print_result,
    table,
)
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.values import NARROW, SENSITIVE, Label, abbreviate
from varstack.cli.output.writes import show_write

_FLAGS = ("required", "sensitive", "ephemeral", "deprecated")


@click.group(cls=GroupWithDefault)
def module() -> None:
    """Upload modules, and see what they declare.

    \b
    Example:
      varstack module push network 1.4.0 ./network
    """


@module.command("list")
@click.argument("name", required=False, shell_complete=names_in("modules"), callback=prefixed("module"))
@json_option
def list_modules(name: str | None) -> None:
    """List the modules, or the versions of the module NAME.

    \b
    Example:
      varstack module list network
    """
    items: list[VersionSummary] | list[ModuleView]
    if name:
        items = list_all(connect(), route("modules", name, "versions"))
        rows = [[name, item["version"], format_time(item["at"]), item["actor"]] for item in items]
    else:
        items = list_all(connect(), route("modules"))
        rows = [[item["name"], item["latest"], format_time(item["at"]), item["actor"]] for item in items]
    heading = ("module", "version" if name else "latest", "uploaded", "by")
    print_list(items, heading, rows, "No modules yet. Upload one with `varstack module push`.")


@module.command()
@click.argument("name", shell_complete=names_in("modules"), callback=prefixed("module"))
@click.argument("version", default="latest")
@json_option
def show(name: str, version: str) -> None:
    """Show the variables that a version declares.

    \b
    Example:
      varstack module show network 1.4.0
    """
    declared_version = connect().get(route("modules", name, "versions", version))
    show_diagnostics(declared_version["diagnostics"])
    print_result(declared_version, _version_lines(declared_version))


@module.command()
@click.argument("name", shell_complete=names_in("modules"), callback=prefixed("module"))
@click.argument("version")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@root_option
@dialect_option
@exit_code_option("Exit with 2 if it brings a new error, or with --dry-run would where it is pinned.")
@reviewed_write_options
def push(
    name: str,
    version: str,
    folder: Path,
    root: Path | None,
    dialect: str | None,
    exit_code: bool,
    **writing: Any,
) -> None:
    """Upload the root module in DIR as a version, with its child modules.

    Only the configuration and the files that it can read are sent, less those in .terraformignore. Tfvars,
    .env, state and plan files never are. Remote children are taken from where `init` put them.

    \b
    Example:
      varstack module push network 1.4.0 ./network
    """
    if any("/" in word or word.startswith(".") for word in (name, version)):
        raise click.UsageError("Give the NAME and the VERSION first, and then the folder.")
    # Imported here, so that the other commands don't load the engine.
    from varstack.cli.local_engine import local_limits
    from varstack.cli.local_module import read_module

    client, local = connect(), read_module(folder, root, dialect, local_limits())
    bundle = local.bundle
    if bundle.dropped:
        note(Styled(f"Left behind: {name_list(bundle.dropped)}", "faint"))
    show_diagnostics(local.notes)
    where = {
        "path": bundle.path or None,
        "dialect": dialect or (bundle.dialect if bundle.dialect == "opentofu" else None),
    }
    path, headers = route("modules", name, "versions", version), {"Content-Type": "application/gzip"}
    try:
        with progress("Uploading"):
            outcome = client.write("PUT", path, _archive(bundle.files), headers, **where, **writing)
    except ProblemError as refusal:
        local.explain(refusal)
        raise
    outcome["dropped"] = sorted({*outcome["dropped"], *bundle.dropped})
    size = f": {count_of(len(outcome['variables']), 'variable')}, {count_of(len(outcome['files']), 'file')}"
    show_write(outcome, [[Styled(f"{name} {version}", "strong"), size]], str(folder))
    effects = [*outcome["impact"], *outcome.get("impact_if_unpinned", ())]
    severities = {diagnostic["severity"] for effect in effects for diagnostic in effect["diagnostics"]}
    if exit_code and ("error" in severities or outcome.get("broken_elsewhere")):
        raise click.exceptions.Exit(2)


def _archive(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=6) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def _version_lines(version: VersionView) -> Iterator[Line]:
    upload = f", uploaded {format_time(version['at'])} by {version['actor']}"
    yield [Styled(f"{version['module']} {version['version']}", "strong"), upload]
    rows = (
        [
            name,
            abbreviate(Label(declared["type"]), NARROW),
            "" if declared["required"] else abbreviate(declared.get("default", SENSITIVE), NARROW),
            ", ".join(flag for flag in _FLAGS if declared.get(flag)),
        ]
        for name, declared in sorted(version["variables"].items())
    )
    yield from table(rows, ("variable", "type", "default", "notes"))
