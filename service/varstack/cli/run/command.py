"""The `run` command."""

from typing import Any

import click

from varstack.cli.failures import CommandError
from varstack.cli.options import dialect_option, environment_option, module_option, root_option
from varstack.cli.run.launching import find_program
from varstack.cli.run.options import RunOptions
from varstack.cli.run.preparing import prepare
from varstack.cli.run.subcommands import is_subcommand


@click.command(context_settings={"allow_interspersed_args": False})
@environment_option(required=False)
@module_option(
    required=False, text="The module. By default the one whose path in varstack.toml is Terraform's folder."
)
@click.option("--version", help="The module's version. By default the environment's pin, else latest.")
@click.option("--local", is_flag=True, help="Use the checkout's module and values, as for a pull request.")
@click.option("--synced", is_flag=True, help="Use the service's values, though the checkout's files differ.")
@click.option("--revision", type=click.IntRange(min=0), help="The stored values as of this revision.")
@click.option(
    "--always", is_flag=True, help="Give every value to `init` and the like too, as OpenTofu may need."
)
@click.option(
    "--execution",
    type=click.Choice(["local", "remote"]),
    envvar="VARSTACK_EXECUTION",
    show_envvar=True,
    help="The execution mode of a workspace in HCP Terraform. With remote, the command runs as typed.",
)
@click.option("--publish", metavar="NAME", multiple=True, help="Publish this output though it is sensitive.")
@click.option(
    "--shadow", is_flag=True, help="Run the command as typed, and list the values that varstack would change."
)
@root_option
@dialect_option
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def run(words: tuple[str, ...], synced: bool, **chosen: Any) -> None:
    """Run Terraform, OpenTofu or Terragrunt with a module's final values.

    What it would read here (TF_VAR_*, tfvars files, -var and -var-file) is resolved together with the
    stored values. No value goes on a disk or a command line. If any is missing or wrong, Terraform is
    not started and the exit status is 1; otherwise the status is Terraform's. A plan, apply, destroy,
    refresh or import is recorded: see `varstack runs`. With the role deployer, an apply publishes the
    module's outputs.

    \b
    Examples:
      varstack run -e prod -m network -- terraform plan -out=saved
      varstack run -e prod -m network -- terraform apply saved
      varstack run -e staging -m network --local -- tofu -chdir=network plan
      varstack run -e prod -- terragrunt run --all apply
    """
    checkout = "synced" if synced else "local" if chosen["local"] else "compare"
    options = RunOptions(**chosen, checkout=checkout)
    if options.local and options.version:
        raise click.UsageError("Give only one of --local and --version.")
    if options.root and not options.local:
        raise click.UsageError("--root goes with --local.")
    # Before any secret is read for it.
    if not find_program(words[0]):
        raise _no_program(words[0])
    prepare(words, options).execute()


def _no_program(word: str) -> CommandError:
    """The error for a missing program. What follows a "=" or a space may be a secret, and is left out."""
    name, advice = word.partition("=")[0].partition(" ")[0], "Check its name, its mode and PATH."
    if word.startswith(f"{name}="):
        advice = "Set an environment variable before `varstack run`, not after it."
    elif name != word:
        name, advice = f'"{name} ..."', "Give the command as separate words, with no quotes around it."
    elif is_subcommand(word):
        advice = f"Name the program too, as in `-- terraform {word}`."
    return CommandError("program_not_found", f"there is no program {name}", advice)
