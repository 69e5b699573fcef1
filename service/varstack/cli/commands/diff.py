"""`varstack diff`: compare final values across environments or revisions."""

from collections.abc import Iterator, Mapping, Sequence

import click

from varstack.cli.client.lookups import list_all, used_modules
from varstack.cli.client.service import Client, connect, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.options import environment_option, json_option, module_option, names_in
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.results import Line, print_result, table
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import variable_rows
from varstack.model.exact_json import Document

DIFFERENT = 2


@click.command()
@click.argument("before", metavar="FROM", shell_complete=names_in("environments"))
@click.argument("after", metavar="[TO]", required=False, shell_complete=names_in("environments"))
@environment_option(required=False, text="The environment, in place of TO.")
@module_option(required=False, text="The module. By default, each that both use.")
@click.option("--exit-code", is_flag=True, help=f"Exit with {DIFFERENT} if there is a difference.")
@json_option
def diff(
    before: str, after: str | None, environment: str | None, module: str | None, exit_code: bool
) -> None:
    """Compare final values across environments or time.

    Each side is NAME, NAME@REVISION or NAME@applied. Two secrets are listed unless they are the
    same stored entry.

    \b
    Examples:
      varstack diff staging prod -m network
      varstack diff prod@41 prod
      varstack diff prod@applied prod
    """
    client, after = connect(), after or environment
    if not after:
        raise click.UsageError("Give two sides, as in `varstack diff staging prod`.")
    modules = [module] if module else _shared_modules(client, before, after)
    sides = {"from": before, "to": after}
    items: list[Document] = []
    unknown: list[ProblemError] = []
    for name in modules:
        try:
            items += (
                {"module": name, **item} for item in list_all(client, route("diff"), module=name, **sides)
            )
        except ProblemError as refusal:
            # One module that was never applied must not hide the differences of the others.
            if refusal.code != "not_applied" or len(unknown) == len(modules) - 1:
                raise
            unknown.append(refusal)
    for skipped in unknown:
        warn(skipped.code, skipped.message, "That module is left out.")
    print_result({"items": items}, _lines(items, sides) if items else [["No differences."]])
    if exit_code and (items or unknown):
        raise click.exceptions.Exit(DIFFERENT)


def _shared_modules(client: Client, before: str, after: str) -> list[str]:
    sides = (side.partition("@") for side in (before, after))
    first, second = (used_modules(client, name, at if at.isdecimal() else None) for name, _, at in sides)
    if shared := [name for name in first if name in second]:
        return shared
    raise CommandError("missing_module", f"{before} and {after} use no module in common")


def _lines(items: Sequence[Document], sides: Mapping[str, str]) -> Iterator[Line]:
    for module in dict.fromkeys(item["module"] for item in items):
        yield [Styled(module, "strong"), f": {' -> '.join(sides.values())}"]
        own = (item for item in items if item["module"] == module)
        yield from table((row for item in own for row in _rows(item, sides)), indent="  ")


def _rows(item: Document, sides: Mapping[str, str]) -> Iterator[Line]:
    """The rows for one variable that differs. The first says on which sides it has its default."""
    sources = {name: (item[side] or {}).get("source") or {} for side, name in sides.items()}
    defaulted = [name for name, source in sources.items() if source.get("kind") == "default"]
    remark = f"(the default in {' and '.join(defaulted)})" if defaulted else ""
    for number, row in enumerate(variable_rows(item["variable"], item["from"], item["to"])):
        yield [*row, Styled("" if number else remark, "faint")]
