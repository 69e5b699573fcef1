"""From the command that the caller gave to the one that runs, with its environment."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from varstack.cli.client.service import connect
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.local_inputs import ENV_PREFIX, automatic_files, read_inputs
from varstack.cli.local_workspace import selected_workspace
from varstack.cli.output import github
from varstack.cli.output.diagnostics import show_diagnostics
from varstack.cli.repository.toml_file import find_file, module_at
from varstack.cli.run.checkout import constants_in, dialect_in, root_alone
from varstack.cli.run.choices import Choices
from varstack.cli.run.command_line import CommandLine, take_apart
from varstack.cli.run.handover import Launch
from varstack.cli.run.holding import hold
from varstack.cli.run.inquiry import Inquiry
from varstack.cli.run.subcommands import (
    Need,
    Subcommand,
    find_subcommand,
    find_terragrunt,
    is_named_terraform,
)
from varstack.cli.run.var_file import is_given, write_var_file
from varstack.cli.run.wrappers import behind_wrapper, guard, may_hide_files, runs_what_it_is_given, with_flags
from varstack.engine.bundle.dialects import Dialect
from varstack.model.exact_json import Document


def prepare(words: Sequence[str], choices: Choices) -> Launch:
    """Fetches what the command needs. Some imports wait until here, since a plain plan can do without."""
    if (program := find_terragrunt(words)) is not None:
        from varstack.cli.run import terragrunt

        return terragrunt.launch(words, program, choices)
    if not (subcommand := find_subcommand(words)):
        return Launch(words, os.environ)
    if subcommand.need is not Need.NOTHING and runs_what_it_is_given(words, subcommand.program):
        return behind_wrapper(words, subcommand, choices)
    return _with_values(words, subcommand, choices)


def _with_values(words: Sequence[str], subcommand: Subcommand, choices: Choices) -> Launch:
    need, folder = subcommand.need, subcommand.folder
    choices = choices._replace(dialect=choices.dialect or subcommand.dialect or dialect_in(folder))
    dialect = Dialect(choices.dialect or Dialect.TERRAFORM)
    evaluates = need in (Need.EVERY_VALUE, Need.WHAT_THERE_IS)
    is_early = need is Need.CONSTANTS or (need is Need.STATE and dialect is Dialect.OPENTOFU)
    constants = constants_in(folder, dialect) if is_early and not choices.always else []
    if not (evaluates or choices.always or constants):
        return Launch(words, os.environ)
    line = take_apart(words, subcommand, os.environ)
    if constants:
        return _launch(line, _constant_values(constants, _inquiry(line, subcommand, choices)), os.environ)
    if subcommand.name == "apply" and line.operands:
        return _for_saved_plan(line, subcommand, choices)
    # Unlike a prompt for a variable, the one for approval doesn't heed TF_INPUT. Those of `init` must stay.
    quiet = {"TF_INPUT": "0"} if evaluates else {}
    tfvars, variables = _inquiry(line, subcommand, choices).tfvars(allow_missing=need is Need.WHAT_THERE_IS)
    if tfvars and need is Need.EVERY_VALUE and not subcommand.dialect and may_hide_files(words[0]):
        tfvars, flag = guard(tfvars, variables)
        return _launch(line, tfvars, {**os.environ, **quiet}, flag)
    return _launch(line, tfvars, {**os.environ, **quiet})


def _constant_values(names: list[str], inquiry: Inquiry) -> str:
    # OpenTofu's key for the state may be ephemeral.
    variables = inquiry.variables(
        names, "include" if inquiry.question.get("dialect") == "opentofu" else "omit"
    )
    return write_var_file(
        {name: variables[name]["value"] for name in names if name in variables and is_given(variables[name])}
    )


def _for_saved_plan(line: CommandLine, subcommand: Subcommand, choices: Choices) -> Launch:
    from varstack.cli.run.applying import tfvars_for_plan
    from varstack.cli.run.plan_file import is_encrypted, read_plan

    # The plan holds its values, so it doesn't matter now whether the checkout's are the synced ones.
    choices = choices._replace(checkout="local" if choices.checkout == "compare" else choices.checkout)
    folder = subcommand.folder
    path, tfvars = folder / line.operands[0], ""
    if plan := read_plan(path):
        if plan.ephemerals or line.variables or automatic_files(folder) or github.on_github():
            tfvars = tfvars_for_plan(plan, _inquiry(line, subcommand, choices))
    elif is_encrypted(path):
        # Its key may come from any variable.
        tfvars, _ = _inquiry(line, subcommand, choices).tfvars()
    environ = {name: text for name, text in os.environ.items() if not name.startswith(ENV_PREFIX)}
    return _launch(line, tfvars, {**environ, "TF_INPUT": "0"})


def _inquiry(line: CommandLine, subcommand: Subcommand, choices: Choices) -> Inquiry:
    if not choices.module:
        choices = choices._replace(module=module_at(subcommand.folder))
    for option in ("environment", "module"):
        if not getattr(choices, option):
            detail = f"Name it with -{option[0]} before the command, or in VARSTACK_{option.upper()}."
            raise CommandError(f"missing_{option}", f"the values depend on the {option}", detail)
    client, folder = connect(), subcommand.folder
    question: Document = {
        field: given
        for field in ("environment", "module", "version", "revision", "dialect")
        if (given := getattr(choices, field)) is not None
    }
    question["workspace"] = selected_workspace(folder, os.environ)
    # Terraform judges only the children that such a run touches, and a test may give them other values.
    if line.is_partial or subcommand.name == "destroy" or subcommand.need is not Need.EVERY_VALUE:
        question["children"] = "skip"
    question |= _checkout(folder, choices)
    explain = _add_module_files(question, folder, choices) if choices.local else None
    inputs = read_inputs(folder, os.environ, line.variables)
    script = None if is_named_terraform(line.head[0]) else line.head[0]
    return Inquiry(client, question | inputs, folder, explain, script, choices.dialect)


def _checkout(folder: Path, choices: Choices) -> Document:
    if not (path := find_file(folder)):
        return {}
    from varstack.cli.run.checkout_values import checkout_of

    return checkout_of(path, choices.environment or "", choices.module or "", choices.checkout)


def _add_module_files(
    question: Document, folder: Path, choices: Choices
) -> Callable[[ProblemError], None] | None:
    """Gives what adds to a refusal of them."""
    try:
        from varstack.cli.local_engine import local_limits
        from varstack.cli.local_module import read_module
    except ModuleNotFoundError:
        # The one-file client has no parser with which to find the rest.
        question["module_files"], notes = root_alone(folder, Dialect(choices.dialect or Dialect.TERRAFORM))
        explain = None
    else:
        local = read_module(folder, choices.root, choices.dialect, local_limits())
        question |= {"module_files": local.texts(), "module_path": local.bundle.path}
        question["dialect"], notes, explain = local.bundle.dialect.value, local.notes, local.explain
    if "children" not in question:
        show_diagnostics(notes)
    return explain


def _launch(line: CommandLine, tfvars: str, environ: Mapping[str, str], *flags: str) -> Launch:
    path, environ = hold(tfvars) if tfvars else None, {**environ, **line.settings}
    # Not for Terraform itself, whose provisioners would pass the file on to any Terraform that they start.
    if path and not is_named_terraform(line.head[0]):
        environ = with_flags(environ, [*flags, f"-var-file={path}"])
    return Launch(line.words(path, *flags), environ)
