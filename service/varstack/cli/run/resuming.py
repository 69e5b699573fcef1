"""The stand-in that a wrapper starts in Terraform's place: the rest of a run, as Terraform sees it."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.output import github
from varstack.cli.run import terragrunt
from varstack.cli.run.choices import Choices
from varstack.cli.run.handover import Launch, become
from varstack.cli.run.preparing import prepare
from varstack.cli.run.subcommands import EVALUATING, find_subcommand
from varstack.cli.run.wrappers import TRIPWIRE, without_tripwire
from varstack.cli.streams import guarded_streams
from varstack.model.exact_json import Document


def resume(paused: str) -> NoReturn:
    """`paused` is the path of what `wrappers.stand_in` held for this."""
    with guarded_streams():
        try:
            become(*_prepare(json.loads(read_bytes(Path(paused))), sys.argv[1:]))
        except CommandError as failure:
            failure.show()
        except KeyboardInterrupt:
            pass
        sys.exit(1)


def _prepare(paused: Document, arguments: Sequence[str]) -> Launch:
    given, carried = without_tripwire(os.environ), paused["environ"]
    os.environ.clear()
    os.environ.update(carried | given)
    _aim_masks(paused["job_log"], paused["for_units"])
    choices, program = _choices(paused), paused["program"]
    if paused["for_units"]:
        program = program or terragrunt.configured_program(Path.cwd())
        choices = terragrunt.for_unit(choices, Path.cwd())
    words: Sequence[str] = [program, *arguments]
    environ: Mapping[str, str] = os.environ
    # Terragrunt asks for the version of a program that may have any name.
    if not all(word.startswith("-") for word in arguments):
        words, environ = prepare(_with_variables(words, paused["variables"]), choices)
    return Launch(
        words, {name: text for name, text in environ.items() if name in given or name not in carried}
    )


def _aim_masks(job_log: str | None, for_units: bool) -> None:
    if job_log and os.access(job_log, os.W_OK) and not Path(job_log).is_socket():
        github.aim_masks(job_log)
    elif for_units:
        github.aim_masks(os.devnull)


def _choices(paused: Document) -> Choices:
    """An environment or a module that the wrapper names is the more particular."""
    chosen = paused["choices"]
    for option in ("environment", "module"):
        setting = f"VARSTACK_{option.upper()}"
        if os.environ.get(setting, "") not in ("", paused["environ"].get(setting)):
            chosen[option] = os.environ[setting]
    return Choices(**chosen | {"root": chosen["root"] and Path(chosen["root"])})


def _with_variables(words: Sequence[str], variables: Sequence[Sequence[str]]) -> list[str]:
    """The caller's -var and -var-file arguments, which the wrapper was not shown, go back in."""
    rest = [word for word in words if word != TRIPWIRE]
    if variables and (subcommand := find_subcommand(rest)) and subcommand.name in EVALUATING:
        at = max(words.index(TRIPWIRE) if TRIPWIRE in words else 0, subcommand.end)
        rest[at:at] = [f"-{kind.replace('_', '-')}={text}" for kind, text in variables]
    return rest
