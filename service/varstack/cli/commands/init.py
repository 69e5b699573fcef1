"""`varstack init`: write a `varstack.toml` from a repository's layout."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from varstack.cli.failures import CommandError, file_error
from varstack.cli.options import json_option
from varstack.cli.output.progress import progress
from varstack.cli.output.results import Line, count_of, name_list, print_result
from varstack.cli.output.terminal import Styled
from varstack.model.exact_json import Document


@click.command()
@click.argument(
    "top", metavar="[DIR]", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@json_option
def init(top: Path) -> None:
    """Write a varstack.toml for the repository in DIR.

    It finds the root modules, Terragrunt's units and the tfvars files, and works out the module and the
    environment of each. It lists what it guessed, and each file that it could not place. It never overwrites.
    Then it checks the repository, and says what that found.

    \b
    Example:
      varstack init
    """
    # Imported here, so that `varstack --help` and completion don't load the engine.
    from varstack.cli.repository.discovery.layout import find_layout
    from varstack.cli.repository.discovery.rules import find_rules
    from varstack.cli.repository.discovery.writing import write_layout
    from varstack.cli.repository.toml_file import FILENAME

    path = top / FILENAME
    if os.path.lexists(path):
        raise CommandError("file_exists", f"{path} is there already", "To start again, move it away first.")
    with progress("Reading the repository"):
        layout = find_layout(top)
    text, guesses = write_layout(top, layout, find_rules(layout))
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as failure:
        raise file_error(path, failure, "write") from None
    summary = {
        "file": str(path),
        "modules": {name: module.root.path for name, module in layout.modules.items()},
        "environments": {name: environment.uses for name, environment in layout.environments.items()},
        "units": {path: f"{unit.environment}/{unit.module}" for path, unit in layout.units.items()},
        "placed": {
            placement.file: f"{placement.environment}/{placement.set}" for placement in layout.placements
        },
        "unplaced": layout.unplaced,
        "folders_left_out": layout.passed_folders,
        "guesses": guesses,
        "check": _first_check(top),
    }
    print_result(summary, _lines(summary))


def _first_check(top: Path) -> Document:
    """What `check --all` finds: the number of pairs, and of errors and warnings by code."""
    from varstack.cli.repository.checking import check_repository

    not_read = 0
    try:
        checked = check_repository(top)
        not_read = len(checked.not_read)
        pairs, diagnostics = len(checked.items), [*checked.repository.notes, *checked.diagnostics()]
    except CommandError as failure:
        pairs, diagnostics = 0, failure.diagnostics or failure.lines()
    counts = {
        f"{severity}s": dict(
            Counter(item["code"] for item in diagnostics if item["severity"] == severity).most_common()
        )
        for severity in ("error", "warning")
    }
    return {"pairs": pairs, "not_read": not_read, **counts}


def _check_line(check: Document) -> Line:
    def tally(codes: dict[str, int]) -> str:
        return name_list([f"{count} {code}" for code, count in codes.items()], 5)

    problems = [
        f"{count_of(sum(codes.values()), severity)} ({tally(codes)})"
        for severity in ("error", "warning")
        if (codes := check[f"{severity}s"])
    ]
    scope = f" of {count_of(check['pairs'], 'pair')} of environment and module" if check["pairs"] else ""
    scope += f", with {count_of(check['not_read'], 'thing')} not read," if check["not_read"] else ""
    if problems:
        return [f"A first check{scope} found {' and '.join(problems)}. `varstack check --all` shows each."]
    if check["not_read"] and not check["pairs"]:
        return [
            "A first check could read no pair, so nothing is checked yet. `varstack check --all` says why."
        ]
    return [f"A first check{scope} found nothing wrong. Next: `varstack sync`."]


def _lines(summary: Document) -> Iterator[Line]:
    from varstack.cli.repository.discovery.writing import by_reason

    for title, lines in (
        ("Guessed", summary["guesses"]),
        ("Files not placed", list(by_reason(summary["unplaced"]))),
        ("Folders left out", list(by_reason(summary["folders_left_out"]))),
    ):
        if lines:
            yield [Styled(title, "strong")]
            yield from ([f"  {line}"] for line in lines)
            yield []
    modules, environments = (count_of(len(summary[f"{kind}s"]), kind) for kind in ("module", "environment"))
    files = count_of(len(summary["placed"]), "file")
    parts = [count_of(len(summary["units"]), "Terragrunt unit")] if summary["units"] else []
    parts += [f"{modules}, {environments} and {files} of values"] if summary["modules"] else []
    yield [f"Wrote {summary['file']}: {'; '.join(parts)}."]
    yield _check_line(summary["check"])
