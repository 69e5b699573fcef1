"""Asking the person at the terminal."""

import sys

import click

from varstack.cli.failures import CommandError
from varstack.cli.output.terminal import is_terminal, printable


def confirm(question: str) -> None:
    """Raises CommandError unless the answer is yes. With no terminal there is no one to ask."""
    if not is_terminal(sys.stdin):
        raise CommandError(
            "not_confirmed", "nothing was changed", "There is no terminal to ask on: add --yes."
        )
    if not click.confirm(printable(question), err=True):
        raise CommandError("not_confirmed", "nothing was changed")
