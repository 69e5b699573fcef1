"""`varstack affected`."""

from pathlib import Path

import click

from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.options import filter_option, json_option
from varstack.cli.output.progress import progress
from varstack.cli.output.results import name_list, print_list
from varstack.cli.output.statuses import describe_reason
from varstack.cli.repository.toml_file import module_folders, require_file, service_name


@click.command()
@click.option(
    "--since",
    metavar="apply|fetch|REVISION",
    default="apply",
    show_default=True,
    help="Each module's last apply, what its last fetch got, or a revision.",
)
@filter_option("environment")
@filter_option("module")
@click.option("--paths", is_flag=True, help="Only the modules of varstack.toml, each with its folder.")
@json_option
def affected(since: str, environment: str | None, module: str | None, paths: bool) -> None:
    """List the modules that need a plan and an apply.

    A module is listed until a whole apply of its present values and code has succeeded, and again after a
    later one has failed. So are those that read its outputs, each in a later wave.

    \b
    Examples:
      varstack affected -e prod
      varstack affected --since 41 --json
    """
    folders = module_folders(require_file(Path())) if paths else {}
    path_of = {service_name("module", name): str(folder) for name, folder in folders.items()}
    with progress("Comparing"):
        items = list_all(connect(), route("affected"), since=since, environment=environment, module=module)
    items = [item for item in items if not paths or item["module"] in path_of]
    rows = (
        [
            item["environment"],
            item["module"],
            path_of.get(item["module"], ""),
            describe_reason(item.get("reason")),
            name_list(item["variables"], 5),
            f"wave {item['wave']}, after {name_list(item['after'], 5)}" if item.get("after") else "",
        ]
        for item in items
    )
    documents = [{**item, "path": path_of[item["module"]]} if paths else item for item in items]
    print_list(
        documents,
        ("environment", "module", "path", "reason", "variables", "order"),
        rows,
        "Nothing is affected.",
    )
