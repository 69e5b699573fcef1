"""The `varstack` command."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from varstack import __version__
from varstack.cli.failures import needs_full_package
from varstack.cli.streams import guarded_streams

# Each command's module under `varstack.cli`. It is imported only when the command is used.
COMMANDS = {
    "init": "commands.init",
    "sync": "commands.sync",
    "run": "run.command",
    "tfvars": "commands.tfvars",
    "explain": "commands.explain",
    "check": "commands.check",
    "status": "commands.status",
    "lint": "commands.lint",
    "affected": "commands.affected",
    "runs": "commands.runs",
    "outputs": "commands.outputs",
    "diff": "commands.diff",
    "set": "commands.entries",
    "unset": "commands.unset",
    "edit": "commands.edit",
    "promote": "commands.promote",
    "rename": "commands.rename",
    "history": "commands.history",
    "rollback": "commands.history",
    "purge": "commands.history",
    "proposal": "commands.proposal",
    "rules": "commands.rules",
    "import": "commands.import_tree",
    "export": "commands.export",
    "module": "commands.module",
    "env": "commands.env",
    "sets": "commands.sets",
    "audit": "commands.audit",
    "login": "commands.login",
    "logout": "commands.login",
    "session": "commands.session",
    "token": "commands.token",
    "issuer": "commands.issuer",
    "webhook": "commands.webhook",
    "secret-store": "commands.secret_store",
    "completion": "commands.completion",
    "serve": "serve",
    "backup": "operator.backups",
    "restore": "operator.backups",
    "keys": "operator.keys",
}
# The functions that can't have their command's name.
_FUNCTIONS = {"import": "import_tree", "set": "set_variable", "secret-store": "secret_store"}


class LazyGroup(click.Group):
    """Imports a command when it is asked for, and makes a usage error exit with 1.

    A pipeline reads click's 2 as the "there are changes" of `terraform plan -detailed-exitcode`.
    """

    def main(self, *args: Any, **options: Any) -> Any:
        with guarded_streams():
            return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"varstack.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, _FUNCTIONS.get(cmd_name, cmd_name))
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as unknown:
            raise click.NoSuchCommand(unknown.command_name, possibilities=COMMANDS, ctx=ctx) from None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _usage_errors_exit_1():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _usage_errors_exit_1(), _without_engine():
            return super().invoke(ctx)


@contextmanager
def _without_engine() -> Iterator[None]:
    try:
        yield
    except ImportError as failure:
        raise needs_full_package(failure) from None


@contextmanager
def _usage_errors_exit_1() -> Iterator[None]:
    try:
        yield
    except click.UsageError as failure:
        failure.show()
        raise click.exceptions.Exit(1) from None


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__)
def main() -> None:
    """Keep Terraform variables in one place, and resolve them as Terraform would.

    The client commands read VARSTACK_URL and VARSTACK_TOKEN.

    \b
    Example:
      varstack run -e prod -m network -- terraform plan
    """
