"""`varstack affected`."""

from pathlib import Path

import click

from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.options import filter_option, json_option
from varstack.cli.output.progress import progress
from varstack.cli.output.results import name_list, print_list
from varstack.cli.repository.toml_file import module_folders, require_file, service_name
from varstack.model.exact_json import Document


@click.command()
@click.option(
    "--since",
    metavar="REVISION|fetch",
    default="fetch",
    show_default=True,
    help="A revision, or what each module's last fetch got.",
)
@filter_option("environment")
@filter_option("module")
@click.option("--paths", is_flag=True, help="Only the modules of varstack.toml, each with its folder.")
@json_option
def affected(since: str, environment: str | None, module: str | None, paths: bool) -> None:
    """List the modules whose final values or version have changed: those that need a plan.

    \b
    Example:
      varstack affected --since 41 --json
    """
    client, folders = (
        connect(),
        {
            service_name("module", name): folder
            for name, folder in module_folders(require_file(Path())).items()
        }
        if paths
        else {},
    )
    with progress("Comparing"):
        items: list[Document] = [
            dict(item)
            for item in list_all(
                client, route("affected"), since=since, environment=environment, module=module
            )
        ]
    if paths:
        items = [item | {"path": str(folders[item["module"]])} for item in items if item["module"] in folders]
    rows = (
        [item["environment"], item["module"], item.get("path", ""), name_list(item["variables"], 5)]
        for item in items
    )
    print_list(items, ("environment", "module", "path", "variables"), rows, "Nothing is affected.")
