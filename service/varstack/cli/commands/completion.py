"""`varstack completion`: print the script for a shell's tab completion."""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

_SHELLS: dict[str, type[ShellComplete]] = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for a shell's tab completion.

    It completes commands and options and, from the service, the names of environments, modules and variables.

    \b
    Example, for ~/.bashrc:
      eval "$(varstack completion bash)"
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "varstack", "_VARSTACK_COMPLETE").source())
