"""The options that commands share, so that each is spelt and explained in one way."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import click
from click.core import ParameterSource

from varstack.cli.api_types import Page, Route, VariableName
from varstack.cli.client.service import connect
from varstack.cli.failures import CommandError
from varstack.cli.output.results import WANTS_JSON, WANTS_OVERRIDE
from varstack.cli.output.terminal import Styled, note
from varstack.cli.repository.toml_file import service_name

F = TypeVar("F", bound=Callable[..., Any])
Completer = Callable[[click.Context, click.Parameter, str], list[str]]

_COMPLETION_SECONDS = 2


def names_in(collection: str) -> Completer:
    """Shell completion from one of the service's lists. If that can't be had, there are no suggestions."""

    def complete(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
        try:
            path = cast(Route[Page[VariableName], None], f"/v1/{collection}")
            items = connect(_COMPLETION_SECONDS, retries=0).items(path)
            return [item["name"] for item in items if item["name"].startswith(start)]
        except CommandError:
            return []

    return complete


def environment_option(required: bool = True, text: str = "The environment.") -> Callable[[F], F]:
    return _name_option("environment", required, text)


def module_option(required: bool = True, text: str = "The module.") -> Callable[[F], F]:
    return _name_option("module", required, text, callback=prefixed("module"))


def prefixed(kind: str) -> Callable[[click.Context, click.Parameter, str | None], str | None]:
    """The callback that gives a module's or a set's name the prefix of the repository around this folder."""

    def callback(context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
        return service_name(kind, name) if name and not context.resilient_parsing else name

    return callback


def filter_option(name: str) -> Callable[[F], F]:
    """The option `-e` or `-m`, for a command that covers everything without it."""
    return _name_option(name, False, f"Only this {name}.", callback=_note_narrowing)


def _note_narrowing(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    # `-e "$UNSET"` must not come to mean everything.
    if value == "":
        raise click.BadParameter("it is empty")
    unasked = context.get_parameter_source(parameter.name or "") is ParameterSource.ENVIRONMENT
    if unasked and not context.resilient_parsing:
        note(Styled(f"Only the {parameter.name} {value}, because {parameter.envvar} is set.", "faint"))
    return prefixed("module")(context, parameter, value) if parameter.name == "module" else value


def _name_option(name: str, required: bool, text: str, **options: Any) -> Callable[[F], F]:
    return click.option(
        f"-{name[0]}",
        f"--{name}",
        metavar="NAME",
        required=required,
        envvar=f"VARSTACK_{name.upper()}",
        show_envvar=True,
        shell_complete=names_in(f"{name}s"),
        help=text,
        **options,
    )


def _noted_flag(flag: str, key: str, text: str) -> Callable[[F], F]:
    """A flag that is kept in click's context for shared code, and not passed to the command's function."""

    def note_it(context: click.Context, _parameter: click.Parameter, wanted: bool) -> None:
        context.meta[key] = wanted

    return click.option(flag, is_flag=True, expose_value=False, callback=note_it, help=text)


def set_name_option(text: str, **options: Any) -> Callable[[F], F]:
    return click.option("--set", "set_name", metavar="NAME", callback=prefixed("set"), help=text, **options)


json_option = _noted_flag("--json", WANTS_JSON, "Print the result as JSON.")
set_option = set_name_option("The set.", default="main", show_default=True)
placed_set_option = set_name_option("The set. By default the one where the name wins, or else main.")
root_option = click.option(
    "--root",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder within which child modules are followed. By default the git work tree.",
)
dialect_option = click.option(
    "--dialect",
    type=click.Choice(["terraform", "opentofu"]),
    help="With opentofu, .tofu files and OpenTofu's functions count.",
)
yes_option = click.option("-y", "--yes", is_flag=True, help="Don't ask for confirmation.")
limit_option = click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=0),
    default=20,
    show_default=True,
    help="The most to show; 0 for all.",
)


def exit_code_option(text: str) -> Callable[[F], F]:
    return click.option("--exit-code", is_flag=True, help=text)


def _file_or_stdout(_context: click.Context, _parameter: click.Parameter, path: str | None) -> Path | None:
    return None if path is None or path == "-" else Path(path)


output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    callback=_file_or_stdout,
    help="Write to this file, with mode 0600.",
)


def combine_options(*options: Callable[[F], F]) -> Callable[[F], F]:
    """Several options as one decorator."""

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def write_options(function: F) -> F:
    """Gives a command `message`, `dry_run` and `force`, the parameters of every write in the API."""
    return combine_options(
        click.option("--message", help="Why, for the audit trail."),
        click.option("--dry-run", is_flag=True, help="Show the effect, but save nothing."),
        click.option("--force", is_flag=True, help="Save it even if it brings a new error."),
        json_option,
    )(function)


emergency_option = click.option(
    "--emergency", is_flag=True, help="For an admin, with --message: skip the review."
)


def reviewed_write_options(function: F) -> F:
    """`write_options`, and `propose` and `emergency`, for a write that may touch an environment."""
    return combine_options(
        write_options,
        click.option("--propose", is_flag=True, help="If it needs a review, ask for one."),
        emergency_option,
        _noted_flag(
            "--override", WANTS_OVERRIDE, "Save it even if it beats a value that a repository keeps."
        ),
    )(function)


def split_lists(
    _context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]
) -> list[str] | None:
    """The callback of a repeatable option that takes commas too. None if not given, and empty for ''."""
    return [word.strip() for text in given for word in text.split(",") if word.strip()] if given else None


class GroupWithDefault(click.Group):
    """A group that runs its first command if none is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        unnamed = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        if unnamed and not ctx.resilient_parsing:
            args = [next(iter(self.commands)), *args]
        return super().parse_args(ctx, args)
