"""Commands in which another program starts Terraform.

Such a program may add TF_VAR_ variables or change the folder. So it is given a shim for Terraform,
which resumes the run at the moment when Terraform would start.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from varstack.cli.api_types import VariableReport
from varstack.cli.local_inputs import ENV_PREFIX, Argument
from varstack.cli.output import github
from varstack.cli.run.command_line import parse_command_line
from varstack.cli.run.extra_arguments import settings_for
from varstack.cli.run.launching import Launch, find_program
from varstack.cli.run.memfile import create_memfile, create_program, share_descriptor
from varstack.cli.run.options import RunOptions
from varstack.cli.run.subcommands import EVALUATING, Subcommand, is_named_terraform
from varstack.cli.run.var_file import is_given

# No module declares it, so a Terraform that was started past the shim fails. The shim takes it out.
TRIPWIRE = "-var=the_wrapper_went_past_varstack=true"
_GUARD = "varstack_values_arrived"
_ISOLATING = "docker|podman|nerdctl|ssh|sudo|su|doas|runuser|setpriv|unshare|bwrap|chroot|nohup|setsid"
# These take a tool's name, and not any command.
_LAUNCHERS = ("asdf", "atmos", "just", "make", "npx", "pkgx", "task", "tenv")
_SCRIPT_BYTES = 1 << 16
# What the shim needs even if the wrapper empties the environment, as sudo does.
_CARRIED = ("VARSTACK_", "ACTIONS_ID_TOKEN_", "GITHUB_ACTIONS", "GITHUB_WORKSPACE", "SSL_CERT_", ENV_PREFIX)
_SHIM = """\
#!{python} -IS
import sys
sys.path[:] = {path!a}
from varstack.cli.run.shim import resume
resume({state!a})
"""


def is_wrapper(words: Sequence[str], program: int) -> bool:
    """Whether the words before the program are a wrapper that would start a shim just as well."""
    if program == 0 or any(Path(word).name in _LAUNCHERS for word in words[:program]):
        return False
    word = words[program]
    is_program = find_program(word) if os.sep in word else is_named_terraform(word) or word == "terragrunt"
    # A script that names the program may choose by that word, as in `case $1 in terraform)`.
    return bool(is_program) and not _script_has(words[0], re.escape(Path(word).name))


def _script_has(program: str, words: str) -> bool:
    """Whether it is a script in which a word matches the pattern, outside comments."""
    with suppress(OSError), (find_program(program) or Path(program)).open("rb") as file:
        text = os.fsdecode(file.read(_SCRIPT_BYTES))
        pattern = re.compile(rf"^(?![ \t]*#).*(?<![\w.-])(?:{words})(?![\w./-])", re.MULTILINE)
        return text.startswith("#!") and bool(pattern.search(text))
    return False


def behind_wrapper(words: Sequence[str], subcommand: Subcommand, options: RunOptions) -> Launch:
    variables: Sequence[Argument] = ()
    environ, words = dict(os.environ), list(words)
    if subcommand.name in EVALUATING:
        line = parse_command_line(words, subcommand, environ)
        words, variables = line.words(None, TRIPWIRE), line.variables
        environ = with_flags({**environ, **line.settings}, [TRIPWIRE])
    words[subcommand.program] = create_shim(words[subcommand.program], options, variables)
    return Launch(words, environ)


def create_shim(
    program: str,
    options: RunOptions,
    variables: Sequence[Argument] = (),
    *,
    for_units: bool = False,
    names: Sequence[str] = (),
) -> str:
    """Create the program that a wrapper starts in Terraform's place, and give its path.

    It has the program's name, or else each of `names`, in one folder.
    """
    carried = {
        name: os.path.realpath(text) if name == "VARSTACK_CA_CERT" and text else text
        for name, text in os.environ.items()
        if name.startswith(_CARRIED) or name.lower().endswith("_proxy")
    }
    state = {
        "program": program,
        "options": {**options._asdict(), "root": options.root and str(options.root.absolute())},
        "variables": variables,
        "environ": carried,
        "for_units": for_units,
        "job_log": _job_log(),
    }
    python, path = os.path.realpath(sys.executable), [os.path.realpath(entry) for entry in sys.path]
    script = _SHIM.format(python=python, path=path, state=create_memfile(json.dumps(state)))
    return create_program(names or [Path(program).name or "terraform"], script)


def _job_log() -> str | None:
    """Where the shim writes masks. A wrapper may prefix each line of stderr, which would show the secret."""
    with suppress(OSError):
        return (github.mask_target() or share_descriptor(2)) if github.on_github() else None
    return None


def with_flags(environ: Mapping[str, str], flags: Sequence[str]) -> dict[str, str]:
    """The environment with the flags in TF_CLI_ARGS_*, for a wrapper that leaves the arguments out."""
    names = (settings_for(name)[0] for name in EVALUATING)
    return {**environ, **{name: f"{environ.get(name, '')} {shlex.join(flags)}" for name in names}}


def without_tripwire(environ: Mapping[str, str]) -> dict[str, str]:
    added = f" {TRIPWIRE}"
    return {
        name: text.replace(added, "") if name.startswith("TF_CLI_ARGS") else text
        for name, text in environ.items()
        if text != added
    }


def may_hide_files(program: str) -> bool:
    """Whether Terraform may be started where the var file can't be read, such as in a container."""
    return not is_named_terraform(program) or _script_has(program, _ISOLATING)


def guard(tfvars: str, variables: dict[str, VariableReport]) -> tuple[str, str]:
    """The var file, and a flag to go before it that fails unless the file overrides it.

    Terraform 1.15 reports a var file that it can't read, but then plans without it and exits with 0.
    """
    for name, variable in variables.items():
        if is_given(variable) and variable["type"] not in ("string", "any"):
            return tfvars, f"-var={name}=varstack's values did not reach Terraform"
    # Any text will do for a string. So it takes an undeclared name, at the price of a warning.
    return f"{tfvars}{_GUARD} = true\n", f"-var={_GUARD}=true"
