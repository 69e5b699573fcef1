"""A tree of tfvars and env files, as sets."""

from pathlib import Path

from varstack.cli.failures import CommandError, file_error
from varstack.cli.output.diagnostics import show_diagnostics, warn
from varstack.cli.output.progress import progress
from varstack.cli.output.results import count_of, name_list
from varstack.cli.transfer.contents import Contents
from varstack.cli.transfer.patterns import PathPattern, walk
from varstack.cli.transfer.set_reader import SetReader
from varstack.cli.transfer.targets import TargetOptions, target_for, target_of
from varstack.engine.bundle.paths import is_metadata

TFVARS = (".tfvars", ".tfvars.json", ".varstack.hcl")


def read_tree(top: Path, pattern: PathPattern | None, chosen: TargetOptions) -> Contents:
    """Read the files that fit the pattern, or the one file `top`.

    Raises CommandError with all their problems.
    """
    files = _matching(top, pattern) if pattern else {top: ""}
    reader = SetReader()
    with progress("Reading files", len(files)) as work:
        for path, relative in files.items():
            try:
                if (
                    target := target_for(pattern, relative, chosen)
                    if pattern
                    else target_of(path, {}, chosen)
                ):
                    reader.add(path, target.place, target.settings)
            except CommandError as failure:
                reader.problems += failure.lines()
            work.done += 1
    if reader.problems:
        summary = f"nothing was imported, because of {count_of(len(reader.problems), 'problem')} in the files"
        raise CommandError("invalid_file", summary, "", reader.problems)
    show_diagnostics(reader.warnings)
    return reader.contents


def _matching(top: Path, pattern: PathPattern) -> dict[Path, str]:
    """The files that fit the pattern, each with its path from `top`."""
    try:
        files = {path: path.relative_to(top).as_posix() for path in walk(top) if not is_metadata(path.name)}
    except OSError as failure:
        raise file_error(failure.filename or top, failure) from None
    matching = {path: relative for path, relative in files.items() if pattern.fits(relative)}
    missed = [
        relative for path, relative in files.items() if path not in matching and relative.endswith(TFVARS)
    ]
    if not matching:
        detail = f"It has {name_list(missed, 3)}." if missed else "The pattern is a path from that folder."
        raise CommandError("no_files", f"no file in {top} fits {pattern.text}", detail)
    if missed:
        warn(
            "not_imported",
            f"the pattern leaves out {count_of(len(missed), 'tfvars file')}",
            name_list(missed),
        )
    return matching
