"""What Terraform's subcommands need of the variables, and finding the subcommand among a command's words."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from varstack.cli.failures import CommandError


class Need(Enum):
    EVERY_VALUE = auto()
    WHAT_THERE_IS = auto()
    CONSTANTS = auto()
    STATE = auto()
    NOTHING = auto()


_SUBCOMMANDS = {
    Need.EVERY_VALUE: ("plan", "apply", "destroy", "refresh", "import", "query"),
    # A test file may give a variable its value, and the console takes a missing one as unknown.
    Need.WHAT_THERE_IS: ("console", "test"),
    # These load child modules, whose sources may read `const` variables.
    Need.CONSTANTS: (
        *("init", "get", "validate", "show", "graph", "modules", "taint"),
        *("providers", "providers lock", "providers mirror", "providers schema"),
        *("state mv", "state pull", "state push", "state replace-provider", "state rm"),
        *("state move", "state remove"),
    ),
    # OpenTofu's backend and its key for the state may read variables.
    Need.STATE: (
        *("output", "untaint", "force-unlock", "state list", "state ls", "state show"),
        *("workspace delete", "workspace list", "workspace new", "workspace select"),
    ),
    Need.NOTHING: (
        *("fmt", "version", "login", "logout", "metadata", "stacks"),
        *("state", "state identities", "workspace", "workspace show"),
    ),
}
_NEEDS = {name: need for need, names in _SUBCOMMANDS.items() for name in names}
EVALUATING = (*_SUBCOMMANDS[Need.EVERY_VALUE], *_SUBCOMMANDS[Need.WHAT_THERE_IS])
_PROGRAMS = ("terraform", "tofu")
_OWN_NAME = re.compile(r"(?:terraform|tofu|opentofu)(?:[-_]?v?[\d.]+|-bin)?")
_HELP_FLAGS = frozenset({"-h", "-help", "--help", "-v", "-version", "--version"})
_CHDIR = "-chdir="


class Subcommand(NamedTuple):
    """A subcommand such as `plan`, and where it stands among a command's words.

    `program` is the index of the word that it follows, and `end` that of the first word after it.
    `folder` is where Terraform will work. `dialect` is None unless the program's name is OpenTofu's.
    """

    name: str
    need: Need
    program: int
    end: int
    folder: Path
    dialect: str | None


def is_subcommand(word: str) -> bool:
    return word in _NEEDS


def is_named_terraform(word: str) -> bool:
    """Whether it is Terraform or OpenTofu by its name, and not a script around one."""
    return bool(_OWN_NAME.fullmatch(Path(word).name))


def find_terragrunt(words: Sequence[str]) -> int | None:
    """The index of Terragrunt among the words, unless Terraform comes first.

    A wrapper's profile or folder may have either name.
    """
    for index, word in enumerate(words):
        is_other = word.startswith("-") or "=" in word or ("/" in word and Path(word).is_dir())
        is_other |= any(
            following == "--" or is_named_terraform(following) for following in words[index + 1 : index + 2]
        )
        if Path(word).name == "terragrunt" and not is_other:
            return index
        if is_named_terraform(word) and _after(index, words):
            break
    return None


def find_subcommand(words: Sequence[str]) -> Subcommand | None:
    """The command's subcommand, or None if Terraform will only print its help, its version or an error.

    Terraform may have any name, and a wrapper may come before it, as in `aws-vault exec prod -- tofu plan`.
    Raises CommandError if no word is a subcommand, since a script would then run without its values.
    """
    named = [index for index, word in enumerate(words) if Path(word).name.startswith(_PROGRAMS)]
    for program in named if named[:1] == [0] else [*named, *range(len(words))]:
        if subcommand := _after(program, words):
            return subcommand if _HELP_FLAGS.isdisjoint(words[program:]) else None
    if named and Path(words[named[0]]).name in _PROGRAMS:
        return None
    detail = "Give it as separate words, such as `-- terraform plan`. In a script, put `varstack run` inside."
    raise CommandError("not_terraform", "the command has no Terraform subcommand", detail)


def _dialect_of(program: str) -> str | None:
    return "opentofu" if Path(program).name.startswith(("tofu", "opentofu")) else None


def _after(program: int, words: Sequence[str]) -> Subcommand | None:
    start, folder = program + 1, Path()
    while start < len(words) and words[start].startswith("-"):
        if words[start].startswith(_CHDIR):
            folder = Path(words[start].removeprefix(_CHDIR))
        start += 1
    for end in (start + 2, start + 1):
        if end <= len(words) and (name := " ".join(words[start:end])) in _NEEDS:
            return Subcommand(name, _NEEDS[name], program, end, folder, _dialect_of(words[program]))
    return None
