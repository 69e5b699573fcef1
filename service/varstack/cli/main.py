"""The `varstack` command."""

from importlib import import_module
from typing import Any

import click

from varstack import __version__

# Each command's module under `varstack.cli`. It is imported only when the command is used.
COMMANDS = {
    "serve": "serve",
    "backup": "operator.backups",
    "restore": "operator.backups",
    "keys": "operator.keys",
}
# The functions that can't have their command's name.
_FUNCTIONS = {"import": "import_tree", "set": "set_variable"}


class LazyGroup(click.Group):
    """Imports a command when it is asked for, and makes a usage error exit with 1.

    A pipeline reads click's 2 as the "there are changes" of `terraform plan -detailed-exitcode`.
    """

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"varstack.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, _FUNCTIONS.get(cmd_name, cmd_name))
        return command

    def main(self, *args: Any, **options: Any) -> Any:
        click.UsageError.exit_code = 1
        return super().main(*args, **options)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Keep Terraform variables in one place, and resolve them as Terraform would."""
