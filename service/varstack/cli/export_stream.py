"""Writing an export that the service streams, such as the audit trail or the runs."""

import codecs
import sys
from collections.abc import Iterable
from pathlib import Path

from varstack.cli.failures import file_error
from varstack.cli.output.github import on_github
from varstack.cli.output.progress import progress
from varstack.cli.output.terminal import is_terminal, print_document
from varstack.cli.private_files import open_private


def write_export(chunks: Iterable[bytes], output: Path | None) -> None:
    """Write it to that file, or else to stdout."""
    if output:
        try:
            with open_private(output) as file, progress("Exporting"):
                file.writelines(chunks)
        except OSError as failure:
            raise file_error(output, failure, "write") from None
    elif is_terminal(sys.stdout) or on_github():
        _print_harmlessly(chunks)
    else:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.flush()


def _print_harmlessly(chunks: Iterable[bytes]) -> None:
    rest = ""
    for text in codecs.iterdecode(chunks, "utf-8", "replace"):
        whole, ending, rest = (rest + text).rpartition("\n")
        if ending:
            print_document((whole + ending).replace("\r\n", "\n"))
    if rest:
        print_document(rest)
