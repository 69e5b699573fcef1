"""`-var` and `-var-file` as options of varstack's own commands."""

from collections.abc import Iterator
from typing import Any

import click

from varstack.cli.local_inputs import Argument

_KINDS = ("var", "var_file")


class TakesVariables(click.Command):
    """A command whose parameter `arguments` has its `-var` and `-var-file` options, in the order given."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.params += [
            click.Option(
                ["--var", "-var"], multiple=True, metavar="NAME=VALUE", help="A value, as for Terraform."
            ),
            click.Option(
                ["--var-file", "-var-file"],
                multiple=True,
                type=click.Path(readable=False),
                help="A tfvars file, as for Terraform.",
            ),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click gathers each option's values apart, but a later argument must beat an earlier one of any kind.
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        given: dict[str, Iterator[str]] = {kind: iter(ctx.params.pop(kind, None) or ()) for kind in _KINDS}
        ctx.params["arguments"] = [
            Argument("var" if option.name == "var" else "var_file", next(given[option.name], ""))
            for option in order
            if option.name in given
        ]
        return rest
