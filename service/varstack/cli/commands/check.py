"""`varstack check`: validate a local module, or a whole repository, with no server."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from varstack.cli.api_types import DiagnosticView, Report
from varstack.cli.failures import CommandError
from varstack.cli.input_options import TakesVariables
from varstack.cli.local_inputs import Argument, read_inputs
from varstack.cli.local_workspace import selected_workspace
from varstack.cli.options import dialect_option, json_option, root_option
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.output.results import Line, count_of, print_result, wants_json
from varstack.cli.output.statuses import status_table
from varstack.cli.output.terminal import Styled, note, print_json
from varstack.cli.output.values import variables_table


@click.command(cls=TakesVariables)
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--all", "everything", is_flag=True, help="Check each environment and module that varstack.toml names."
)
@click.option("--allow-missing", is_flag=True, help="Pass a required variable that has no value here.")
@click.option(
    "--ephemeral",
    type=click.Choice(["omit", "include"]),
    default="omit",
    help="With include, ephemeral variables are required like any other.",
)
@click.option(
    "-v", "--verbose", is_flag=True, help="List each value and its source, and what had to be deferred."
)
@click.option("--workspace", metavar="NAME", help="By default the one that Terraform would use in DIR.")
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "sarif"]),
    default="text",
    help="SARIF is for code scanning, with --all.",
)
@root_option
@dialect_option
@json_option
def check(
    folder: Path,
    arguments: Sequence[Argument],
    everything: bool,
    allow_missing: bool,
    ephemeral: str,
    verbose: bool,
    workspace: str | None,
    strict: bool,
    form: str,
    root: Path | None,
    dialect: str | None,
) -> None:
    """Validate a local module and its tfvars, with no server.

    It reads what Terraform would in DIR, and exits with 1 if there is an error. A var file is looked for in
    DIR, and then in the current folder.

    With --all it gives what `varstack sync` and then `varstack status` would, for the repository in DIR.

    \b
    Examples:
      varstack check ./network -var-file=prod.tfvars
      varstack check --all
    """
    if form == "sarif" and (wants_json() or not everything):
        raise click.UsageError("--format sarif needs --all, and no --json.")
    if everything:
        if arguments or allow_missing or ephemeral != "omit" or workspace or root or dialect:
            raise click.UsageError(
                "With --all, varstack.toml says what to check. "
                "It takes only -v, --strict, --format and --json."
            )
        folders = _repositories_in(folder)
        if len(folders) > 1 and (wants_json() or form == "sarif"):
            raise click.UsageError(f"Name one repository's folder: {', '.join(map(str, folders))}.")
        passed = [_check_all(top, verbose, strict, form == "sarif") for top in folders]
        raise click.exceptions.Exit(0 if all(passed) else 1)
    # Imported here, so that `varstack --help` and completion don't load the engine.
    from varstack.cli.local_engine import local_limits
    from varstack.cli.local_module import read_module
    from varstack.cli.local_report import local_report

    local = read_module(folder, root, dialect, local_limits())
    inputs = read_inputs(folder, os.environ, [_located(folder, argument) for argument in arguments])
    report = local_report(
        local, inputs, ephemeral, allow_missing, workspace or selected_workspace(folder, os.environ)
    )
    show_diagnostics(local.notes)
    show_diagnostics(
        (diagnostic for diagnostic in report["diagnostics"] if verbose or diagnostic["severity"] != "info"),
        str(folder),
    )
    print_result(report, _lines(folder, report, verbose))
    if not report["valid"] or (strict and _count_warnings([*local.notes, *report["diagnostics"]])):
        raise click.exceptions.Exit(1)


def _repositories_in(folder: Path) -> list[Path]:
    """The folder, unless git has a varstack.toml only beneath it, as a hook at the top may find."""
    from varstack.cli.repository import git
    from varstack.cli.repository.toml_file import FILENAME, find_file

    beneath = git.tracked_named(folder, FILENAME) if folder.is_dir() and not find_file(folder) else []
    return [(folder / path).parent for path in beneath if (folder / path).is_file()] or [folder]


def _check_all(folder: Path, verbose: bool, strict: bool, as_sarif: bool) -> bool:
    """Check one repository, and say whether it passes."""
    from varstack.cli.repository.checking import check_repository
    from varstack.cli.repository.coverage import not_read_notes, summary_line

    try:
        checked = check_repository(folder)
    except CommandError as failure:
        if as_sarif:
            _print_sarif(failure.diagnostics or failure.lines(), Path(failure.folder or folder))
        raise
    repository, items, diagnostics = checked.repository, checked.items, checked.diagnostics(verbose)
    repository.show_notes(verbose)
    show_diagnostics([*not_read_notes(checked.not_read, verbose), *diagnostics], str(repository.config.top))
    invalid = sum(not item["valid"] for item in items)
    shown = items if verbose else [item for item in items if not item["valid"]]
    warnings = _count_warnings([*repository.notes, *diagnostics])
    if as_sarif:
        _print_sarif([*repository.notes, *diagnostics], repository.config.top)
    else:
        document = {"items": items, "lints": checked.lints, "not_read": checked.not_read}
        print_result(document, [*status_table(shown), summary_line(repository, items, checked.not_read)])
    if strict and warnings and not invalid:
        note(f"With --strict, the check fails for {count_of(warnings, 'warning')}.")
    return not (invalid or (strict and warnings))


def _count_warnings(diagnostics: Iterable[DiagnosticView]) -> int:
    return sum(diagnostic["severity"] == "warning" for diagnostic in diagnostics)


def _print_sarif(diagnostics: Iterable[DiagnosticView], top: Path) -> None:
    from varstack.cli.output.sarif import sarif_log
    from varstack.cli.repository import git
    from varstack.cli.repository.toml_file import FILENAME

    folder = Path(os.path.relpath(top.resolve(), git.work_tree(top))).as_posix()
    print_json(sarif_log(diagnostics, folder, FILENAME))


def _located(folder: Path, argument: Argument) -> Argument:
    kind, text = argument
    if kind == "var_file" and not os.path.lexists(folder / text) and os.path.lexists(text):
        return Argument(kind, os.path.relpath(text, folder.resolve()))
    return argument


def _lines(folder: Path, report: Report, verbose: bool) -> Iterator[Line]:
    if verbose:
        yield from variables_table(report["variables"])
    severities = [diagnostic["severity"] for diagnostic in report["diagnostics"]]
    counts = [count_of(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities]
    if deferred := sum(diagnostic["code"] == "deferred" for diagnostic in report["diagnostics"]):
        counts.append(f"{count_of(deferred, 'condition')} deferred")
    verdict = Styled("valid", "good") if report["valid"] else Styled("not valid", "bad")
    name = folder if folder.name else folder.resolve().name
    yield [
        f"{name} is ",
        verdict,
        f": {', '.join([count_of(len(report['variables']), 'variable'), *counts])}.",
    ]
