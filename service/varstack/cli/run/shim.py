"""The shim that a wrapper starts in Terraform's place: the rest of a run, as Terraform sees it."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from varstack.cli.failures import CommandError
from varstack.cli.local_inputs import read_bytes
from varstack.cli.output import github
from varstack.cli.run import terragrunt
from varstack.cli.run.launching import Launch
from varstack.cli.run.options import RunOptions
from varstack.cli.run.preparing import PreparedCommand, prepare
from varstack.cli.run.subcommands import EVALUATING, find_subcommand
from varstack.cli.run.wrappers import TRIPWIRE, without_tripwire
from varstack.cli.streams import guarded_streams
from varstack.model.exact_json import Document


def resume(state_path: str) -> NoReturn:
    """Go on with the run, from the state that `wrappers.create_shim` saved at that path."""
    with guarded_streams():
        try:
            _prepare(json.loads(read_bytes(Path(state_path))), sys.argv[1:]).execute()
        except CommandError as failure:
            failure.show()
        except KeyboardInterrupt:
            pass
        sys.exit(1)


def _prepare(state: Document, arguments: Sequence[str]) -> PreparedCommand:
    given, carried = without_tripwire(os.environ), state["environ"]
    os.environ.clear()
    os.environ.update(carried | given)
    _aim_masks(state["job_log"], state["for_units"])
    options, program = _options(state), state["program"]
    if state["for_units"]:
        program = program or terragrunt.shadowed_program(Path(sys.argv[0]))
        options = terragrunt.for_unit(options, Path.cwd())
    words = [program, *arguments]
    # Terragrunt asks for the version of a program that may have any name.
    if all(word.startswith("-") for word in arguments):
        command = PreparedCommand.of(Launch(words, os.environ))
    else:
        if state["for_units"] and not state["program"]:
            terragrunt.refuse_unwanted_opentofu(program, Path.cwd())
        command = prepare(_with_variables(words, state["variables"]), options)

    def launch() -> Launch:
        words, environ = command.launch()
        kept = {name: text for name, text in environ.items() if name in given or name not in carried}
        return Launch(words, kept)

    return command._replace(launch=launch)


def _aim_masks(job_log: str | None, for_units: bool) -> None:
    if job_log and os.access(job_log, os.W_OK) and not Path(job_log).is_socket():
        github.aim_masks(job_log)
    elif for_units:
        github.aim_masks(os.devnull)


def _options(state: Document) -> RunOptions:
    """The caller's options, but for an environment or a module that the wrapper names itself."""
    chosen = state["options"]
    for option in ("environment", "module"):
        setting = f"VARSTACK_{option.upper()}"
        if os.environ.get(setting, "") not in ("", state["environ"].get(setting)):
            chosen[option] = os.environ[setting]
    return RunOptions(**chosen | {"root": chosen["root"] and Path(chosen["root"])})


def _with_variables(words: Sequence[str], variables: Sequence[Sequence[str]]) -> list[str]:
    """The words with the caller's -var and -var-file arguments, which the wrapper was not shown."""
    rest = [word for word in words if word != TRIPWIRE]
    if variables and (subcommand := find_subcommand(rest)) and subcommand.name in EVALUATING:
        at = max(words.index(TRIPWIRE) if TRIPWIRE in words else 0, subcommand.end)
        rest[at:at] = [f"-{kind.replace('_', '-')}={text}" for kind, text in variables]
    return rest
