"""`varstack rules`: list and show the rules, and set and delete an admin's."""

from typing import Any, BinaryIO

import click

from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.failures import CommandError
from varstack.cli.options import GroupWithDefault, json_option, names_in, reviewed_write_options
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.results import print_list, print_result
from varstack.cli.output.writes import show_write
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.importing.decoding import decode_text

_NAME = click.argument("name", shell_complete=names_in("rules"))


@click.group(cls=GroupWithDefault)
def rules() -> None:
    """List, show, set and delete the rules that final values must pass.

    A repository's own are in its varstack.rules.hcl, and come with `varstack sync`.

    \b
    Example:
      varstack rules set unique_buckets unique_buckets.hcl
    """


@rules.command("list")
@json_option
def list_rules() -> None:
    """List the rules, an admin's and the repositories', and how many pairs each applies to.

    \b
    Example:
      varstack rules list
    """
    items = list_all(connect(), route("rules"))
    rows = (
        [
            item["name"],
            item["kind"],
            item["severity"],
            ", ".join(item["environments"]),
            ", ".join(item["modules"]),
            str(item["pairs"]),
            item["managed_by"] or "",
        ]
        for item in items
    )
    header = ("name", "kind", "severity", "environments", "modules", "pairs", "kept by")
    print_list(items, header, rows, "No rules.")
    show_diagnostics(diagnostic for item in items for diagnostic in item["diagnostics"])


@rules.command()
@_NAME
@click.option("--repository", metavar="ADDRESS", help="Which one's, if several have a rule of that name.")
@json_option
def show(name: str, repository: str | None) -> None:
    """Print a rule's text. `rules set` takes it back.

    \b
    Example:
      varstack rules show unique_buckets > unique_buckets.hcl
    """
    client = connect()
    if repository is None:
        keepers = [item["managed_by"] for item in list_all(client, route("rules")) if item["name"] == name]
        repository = keepers[0] if len(keepers) == 1 else None
    rule = client.get(route("rules", name), managed_by=repository)
    print_result(rule, ([line] for line in rule["text"].splitlines()))


@rules.command("set")
@_NAME
@click.argument("file", type=click.File("rb"))
@reviewed_write_options
def set_rule(name: str, file: BinaryIO, **writing: Any) -> None:
    """Save the rule block in FILE, for all modules. - is stdin. It is refused if stored values fail it.

    \b
    Example:
      varstack rules set unique_buckets unique_buckets.hcl --dry-run
    """
    try:
        text = decode_text(file.name, file.read())
    except DiagnosticError as failure:
        first = failure.diagnostics[0]
        raise CommandError(first.code, f"{file.name}: {first.summary}", first.detail) from None
    show_write(connect().write("PUT", route("rules", name), {"text": text}, **writing))


@rules.command()
@_NAME
@reviewed_write_options
def delete(name: str, **writing: Any) -> None:
    """Delete an admin's rule.

    \b
    Example:
      varstack rules delete unique_buckets
    """
    show_write(connect().delete(route("rules", name), **writing))
