"""The options that commands share, so that each is spelt and explained in one way."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from varstack.cli.client.service import connect, route
from varstack.cli.failures import CommandError

F = TypeVar("F", bound=Callable[..., Any])
Completer = Callable[[click.Context, click.Parameter, str], list[str]]

_COMPLETION_SECONDS = 2


def names_in(collection: str) -> Completer:
    """Shell completion from one of the service's lists. If that can't be had, there are no suggestions."""

    def complete(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
        try:
            items = connect(_COMPLETION_SECONDS, retries=0).items(route(collection))
            return [item["name"] for item in items if item["name"].startswith(start)]
        except CommandError:
            return []

    return complete


def environment_option(required: bool = True, text: str = "The environment.") -> Callable[[F], F]:
    return _name_option("environment", required, text)


def module_option(required: bool = True, text: str = "The module.") -> Callable[[F], F]:
    return _name_option("module", required, text)


def _name_option(name: str, required: bool, text: str) -> Callable[[F], F]:
    return click.option(
        f"-{name[0]}",
        f"--{name}",
        metavar="NAME",
        required=required,
        envvar=f"VARSTACK_{name.upper()}",
        show_envvar=True,
        shell_complete=names_in(f"{name}s"),
        help=text,
    )
