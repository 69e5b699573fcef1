"""`varstack export`: write environments and sets to a folder."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from varstack.cli.api_types import EnvironmentView
from varstack.cli.client.lookups import list_all, set_route
from varstack.cli.client.service import Client, connect, route
from varstack.cli.failures import CommandError
from varstack.cli.options import filter_option, json_option
from varstack.cli.output.progress import progress
from varstack.cli.output.results import Line, count_of, name_list, print_result
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import ENVIRONMENT_DEFAULTS, SET_DEFAULTS, environment_settings, settings_of
from varstack.cli.transfer.contents import Contents, is_left_out
from varstack.cli.transfer.export_folder import check_destination, write_export
from varstack.model.exact_json import Document

_LISTING_ATTEMPTS = 20
_CONTENT_FIELDS = ("value", "hcl", "raw", "expr", "patch", "secret_ref", "placeholder")
_OTHER_FIELDS = ("redacted", "sensitive", "description", "merge", "expires_at", "file")
# A PUT keeps these unless it names them, so an export names each.
_LATER_SETTINGS: Document = {
    "workspace": None,
    "supplied": {},
    "expires_at": None,
    "advisory": False,
    "review": None,
    "retired": [],
    "record_inputs": [],
}


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@filter_option("environment")
@click.option(
    "--reveal", "--secrets", is_flag=True, help="Write secrets too, in files that only you can read."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "tfvars"]),
    default="json",
    help="With tfvars: tfvars files with comments, and a varstack.toml that `sync` reads.",
)
@json_option
def export(folder: Path, environment: str | None, reveal: bool, form: str) -> None:
    """Write environments and sets as files that `import` reads.

    Secrets are left out unless asked for. An earlier export in DIR is replaced, unless it is tfvars.

    \b
    Examples:
      varstack export ./exported
      varstack export ./infra-values --format tfvars
    """
    client = connect()
    if form == "tfvars":
        # Imported here, so that `varstack --help` and completion don't load the engine.
        from varstack.cli.repository.exporting import check_tfvars_destination, write_tfvars_export

        check_tfvars_destination(folder)
        revision, contents = _fetch(client, environment, reveal)
        keepers = {
            variable_set["managed_by"]
            for variable_set in contents.sets.values()
            if "managed_by" in variable_set
        }
        # A part of a repository's sets must not pass for all of them.
        managed_by = min(keepers) if len(keepers) == 1 and not environment else folder.resolve().name
        write_tfvars_export(client, folder, contents, managed_by, reveal)
    else:
        check_destination(folder)
        revision, contents = _fetch(client, environment, reveal)
        write_export(folder, contents, reveal, environment)
    entries = {
        f"{name} in {place}": entry
        for place, variable_set in contents.sets.items()
        for name, entry in variable_set["variables"].items()
    }
    summary = {
        "revision": revision,
        "environments": list(contents.environments),
        "sets": list(contents.sets),
        "values": len(entries),
        "secrets_left_out": [name for name, entry in entries.items() if is_left_out(entry)],
        "needs": _needs(contents, list(entries.values())),
    }
    print_result(summary, _lines(folder, summary, reveal))


def _list_environments(client: Client, only: str | None) -> tuple[int, list[EnvironmentView]]:
    """The environments and the revision that they are at: the newest that the token can see."""

    def newest() -> int:
        return max((item["revision"] for item in client.get(route("audit"), limit=1)["items"]), default=0)

    # The list can't be asked for at a revision, so it counts only if none came while it was read.
    for _ in range(_LISTING_ATTEMPTS):
        revision = newest()
        environments = (
            [client.get(route("environments", only))] if only else list_all(client, route("environments"))
        )
        if newest() == revision:
            return revision, environments
    raise CommandError(
        "too_busy", "the service changes too often to be listed as of one revision", "Try again."
    )


def _fetch(client: Client, only: str | None, reveal: bool) -> tuple[int, Contents]:
    """Fetch the environments and their sets, all as of one revision."""
    revision, environments = _list_environments(client, only)
    contents = Contents({environment["name"]: _settings(environment) for environment in environments})
    with progress("Exporting environments", len(environments)) as work:
        for name in contents.environments:
            for variable_set in list_all(client, route("environments", name, "sets"), revision=revision):
                if reveal and any(map(is_left_out, variable_set["variables"].values())):
                    variable_set = client.get(
                        set_route(name, variable_set["name"]), revision=revision, reveal=True
                    )
                entries = {variable: _entry(entry) for variable, entry in variable_set["variables"].items()}
                contents.sets[f"{name}/{variable_set['name']}"] = {
                    **settings_of(variable_set, SET_DEFAULTS),
                    **({"managed_by": variable_set["managed_by"]} if variable_set.get("managed_by") else {}),
                    "variables": entries,
                }
            work.done += 1
    return revision, contents


def _settings(environment: EnvironmentView) -> Document:
    unset = {name: default for name, default in _LATER_SETTINGS.items() if name in environment}
    return settings_of(environment, ENVIRONMENT_DEFAULTS) | unset | environment_settings(environment)


def _entry(entry: Mapping[str, Any]) -> Document:
    unpromoted = {"promote": False} if entry.get("promote") is False else {}
    content = {field: entry[field] for field in _CONTENT_FIELDS if field in entry}
    return content | {field: entry[field] for field in _OTHER_FIELDS if entry.get(field)} | unpromoted


def _needs(contents: Contents, entries: list[Document]) -> dict[str, list[str]]:
    """The modules, secret stores and parent environments that the export names but doesn't contain."""
    every = contents.environments.values()
    return {
        "modules": sorted(
            {f"{module} {version}" for settings in every for module, version in settings["uses"].items()}
        ),
        "secret_stores": sorted({entry["secret_ref"]["store"] for entry in entries if "secret_ref" in entry}),
        "environments": sorted(
            {parent for settings in every for parent in settings["inherits"]} - contents.environments.keys()
        ),
    }


def _lines(folder: Path, summary: Document, reveal: bool) -> Iterator[Line]:
    counts = count_of(len(summary["environments"]), "environment"), count_of(len(summary["sets"]), "set")
    yield [
        f"Wrote {', '.join(counts)} and {count_of(summary['values'], 'value')} to {folder}, ",
        f"as of revision {summary['revision']}.",
    ]
    if left_out := summary["secrets_left_out"]:
        yield [
            f"Left out {count_of(len(left_out), 'secret')}: {name_list(left_out)}.",
            "" if reveal else " --reveal writes them too.",
        ]
    if reveal:
        yield [
            Styled("Secrets are in these files in the clear. Keep them out of version control.", "changed")
        ]
    for kind, names in summary["needs"].items():
        if names:
            yield [f"An import elsewhere needs the {kind.replace('_', ' ')} {name_list(names)}."]
