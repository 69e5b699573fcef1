"""A Terraform command taken apart as Terraform would, and put together again without its variables."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import Argument
from varstack.cli.run.extra_arguments import settings_for, split_words
from varstack.cli.run.subcommands import Subcommand

_VARIABLE_FLAGS: dict[str, Literal["var", "var_file"]] = {"var": "var", "var-file": "var_file"}
# The flags of Terraform and OpenTofu that take the next word, unless they have an "=".
_VALUED_FLAGS = frozenset(
    {
        *_VARIABLE_FLAGS,
        *("backend-config", "backup", "backup-out", "cloud-run", "config", "deprecation", "exclude"),
        *("exclude-file", "filter", "from-module", "fs-mirror", "generate-config-out", "id", "invoke"),
        *("json-into", "junit-xml", "lock-timeout", "lockfile", "module", "module-depth", "net-mirror"),
        *("out", "parallelism", "plan", "platform", "plugin-dir", "replace", "run-parallelism", "state"),
        *("state-out", "target", "target-file", "test-directory", "type"),
    }
)
# Those of them that take no value in these subcommands.
_SWITCHES = {"console": {"plan"}, "show": {"config", "state"}}
_TARGETING_FLAGS = ("target", "target-file", "exclude", "exclude-file", "invoke")
# The spellings of false in Go's flag package.
_FALSE = ("0", "f", "F", "false", "FALSE", "False")
_END_OF_FLAGS = "--"
# Terraform takes these out wherever they stand.
_VIEW_FLAGS = ("-no-color", "-compact-warnings")


class CommandLine(NamedTuple):
    """A parsed command. `head` ends with the subcommand, and `tail` begins where the flags end.

    `variables` are in the order that Terraform reads them. `settings` has TF_CLI_ARGS and the like as
    they are without them. `flag_values` has the last value of every other flag, wherever it was given.
    """

    head: Sequence[str]
    flags: Sequence[str]
    tail: Sequence[str]
    variables: Sequence[Argument]
    settings: Mapping[str, str]
    flag_values: Mapping[str, str]

    @property
    def is_targeted(self) -> bool:
        """Whether it leaves some of the configuration out."""
        return any(name in self.flag_values for name in _TARGETING_FLAGS)

    def is_on(self, flag: str) -> bool:
        return flag in self.flag_values and self.flag_values[flag] not in _FALSE

    @property
    def operands(self) -> list[str]:
        return [word for word in self.tail if word not in (_END_OF_FLAGS, *_VIEW_FLAGS)]

    def words(self, var_file: str | None, *before: str) -> list[str]:
        return [
            *self.head,
            *self.flags,
            *before,
            *([f"-var-file={var_file}"] if var_file else []),
            *self.tail,
        ]


def parse_command_line(
    words: Sequence[str], subcommand: Subcommand, environ: Mapping[str, str]
) -> CommandLine:
    reader, settings = _Reader(_VALUED_FLAGS - _SWITCHES.get(subcommand.name, set())), {}
    for setting in settings_for(subcommand.name):
        given = split_words(environ.get(setting, ""), setting)
        if (kept := reader.read(given)) != given:
            settings[setting] = shlex.join(kept)
    flags = reader.read(words[subcommand.end :])
    _refuse_late_variables(reader.tail)
    return CommandLine(
        words[: subcommand.end], flags, reader.tail, reader.variables, settings, reader.flag_values
    )


class _Reader:
    """Reads as Go's flag package does: the flags end at `--` or at the first word that isn't one."""

    def __init__(self, valued_flags: frozenset[str]) -> None:
        self._valued_flags = valued_flags
        self.variables: list[Argument] = []
        self.tail: list[str] = []
        self.flag_values: dict[str, str] = {}

    def read(self, words: Iterable[str]) -> list[str]:
        """The flags, less those that set variables."""
        flags, remaining = [], iter(words)
        for word in remaining:
            name = _flag_name(word)
            if self.tail or not name:
                self.tail.append(word)
                continue
            spelt, value = [word], word.partition("=")[2]
            if name in self._valued_flags and "=" not in word:
                if (following := next(remaining, None)) is None:
                    raise CommandError("invalid_arguments", f"{word} has no value", f"Write {word}=VALUE.")
                spelt, value = [word, following], following
            if name in _VARIABLE_FLAGS:
                self.variables.append(Argument(_VARIABLE_FLAGS[name], value))
            else:
                flags += spelt
                self.flag_values[name] = value
        return flags


def _flag_name(word: str) -> str:
    """The flag's name, or an empty string if the word is no flag."""
    return word[1:].removeprefix("-").partition("=")[0] if word.startswith("-") else ""


def _refuse_late_variables(tail: Sequence[str]) -> None:
    """Refuse a -var after the flags. Should Terraform take it after all, it would beat the final values."""
    for name in map(_flag_name, tail):
        if name in _VARIABLE_FLAGS:
            summary = f"a -{name} comes after an argument that is not a flag"
            detail = "Put the flags first, and write each that has a value as -name=value."
            raise CommandError("invalid_arguments", summary, detail)
