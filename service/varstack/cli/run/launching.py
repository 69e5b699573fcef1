"""Finding and starting the program that was asked for."""

import os
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from varstack.cli.failures import file_error

# Providers and provisioners inherit Terraform's environment, and have no use for these.
_CREDENTIALS = ("VARSTACK_TOKEN", "VARSTACK_ID_TOKEN", "VARSTACK_ADMIN_TOKEN", "VARSTACK_KEYS")
# Python ignores these, and that would outlast an exec.
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Launch(NamedTuple):
    """A command and its environment, ready to be started."""

    words: Sequence[str]
    environ: Mapping[str, str]


def find_program(word: str) -> Path | None:
    # Not shutil.which, whose import loads every compression library.
    paths = [Path(word)] if os.sep in word else (Path(folder, word) for folder in os.get_exec_path())
    return next((path for path in paths if os.access(path, os.X_OK) and not path.is_dir()), None)


def without_credentials(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in environ.items() if name and name not in _CREDENTIALS}


def exec_program(words: Sequence[str], environ: Mapping[str, str]) -> NoReturn:
    """Replace this process, so that the exit status, the signals and the terminal are the program's own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(words[0], list(words), without_credentials(environ))
    except OSError as failure:
        raise file_error(words[0], failure, "run") from None
