"""TF_CLI_ARGS and TF_CLI_ARGS_name, whose words Terraform puts before those of its command line."""

import re

from varstack.cli.failures import CommandError

# Not shlex: for Terraform, a backslash between double quotes escapes any character.
_PIECE = r"""'([^']*)'|"((?:\\.|[^"\\])*)"|(\\.|[^ \t\r\n'"\\`;&|<>()])"""
_PIECES = re.compile(_PIECE, re.DOTALL)
_WORD = re.compile(rf"(?:{_PIECE})+", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def settings_for(subcommand: str) -> tuple[str, str]:
    """The names of the two settings, in the order that their words come."""
    return f"TF_CLI_ARGS_{subcommand.replace('-', '_').replace(' ', '_')}", "TF_CLI_ARGS"


def split_words(text: str, setting: str) -> list[str]:
    """Split the text as Terraform does. Raises CommandError where Terraform would fail or drop the rest."""
    if _WORD.sub("", text).strip(" \t\r\n"):
        detail = "Close each quote, and put quotes around any of ` ; & | < > ( )."
        raise CommandError("invalid_setting", f"{setting} cannot be split into arguments", detail)
    return [_PIECES.sub(_unquote, word[0]) for word in _WORD.finditer(text)]


def _unquote(piece: re.Match[str]) -> str:
    return piece[1] or _ESCAPE.sub(r"\1", piece[2] or piece[3] or "")
