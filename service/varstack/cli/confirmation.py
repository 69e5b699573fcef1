"""Asking the person at the terminal to confirm a change."""

import sys

import click

from varstack.cli.failures import CommandError
from varstack.cli.output.terminal import is_terminal, printable


def confirm(question: str) -> None:
    """Ask a yes-or-no question. Raises CommandError on a no, or if there is no terminal."""
    if not is_terminal(sys.stdin):
        raise CommandError(
            "not_confirmed", "nothing was changed", "There is no terminal to ask on: add --yes."
        )
    if not click.confirm(printable(question), err=True):
        raise CommandError("not_confirmed", "nothing was changed")
