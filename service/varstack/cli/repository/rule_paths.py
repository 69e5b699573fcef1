"""Finding a repository's files of rules. It needs no engine, so the one-file client has it."""

import os
from pathlib import Path

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError, file_error
from varstack.cli.local_inputs import read_bytes
from varstack.cli.repository import git
from varstack.cli.repository.config import Config
from varstack.cli.repository.toml_file import line_range

RULES_FILE = "varstack.rules.hcl"


def find_rule_files(config: Config) -> tuple[dict[str, bytes], list[DiagnosticView]]:
    """The files' bytes by path from the repository's top, and the problems of finding and opening them."""
    files: dict[str, bytes] = {}
    problems: list[DiagnosticView] = []
    paths = [RULES_FILE] if os.path.lexists(config.top / RULES_FILE) else []
    for pattern in config.rules:
        try:
            fitting = pattern.files(config.top)
        except OSError as failure:
            raise file_error(failure.filename or config.top, failure) from None
        paths += fitting
        # Else a typo would turn the rules off.
        if not fitting:
            detail = "Mend or remove the pattern."
            problems.append(config.file.problem(("rules",), f"no file of rules fits {pattern.text}", detail))
    for path in sorted(set(paths) - set(git.ignored(config.top, paths))) if paths else ():
        try:
            files[path] = _read(config.top, path)
        except CommandError as failure:
            problems += (problem | {"range": line_range(path, 1)} for problem in failure.lines())
    return files, problems


def _read(top: Path, path: str) -> bytes:
    if not Path(os.path.realpath(top / path)).is_relative_to(tree := git.work_tree(top)):
        raise CommandError(
            "invalid_file", f"{path} leads out of {tree}", "Move the file into the repository."
        )
    return read_bytes(top / path)
