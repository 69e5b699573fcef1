"""The options that `tfvars` and `explain` share: the module's version, the point in time and the inputs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from varstack.cli.local_inputs import Argument, read_arguments, read_inputs
from varstack.cli.options import F, combine_options
from varstack.cli.times import PAST
from varstack.model.exact_json import Document


def resolve_options(function: F) -> F:
    return combine_options(
        click.option(
            "--version", help="The module's version. By default the environment's pin, else latest."
        ),
        click.option("--revision", type=click.IntRange(min=0), help="As of this revision."),
        click.option("--at", type=PAST, help="As of this time, or this long ago, such as 2h."),
        click.option(
            "--inputs",
            "folder",
            metavar="DIR",
            type=click.Path(file_okay=False, path_type=Path),
            help="Send what Terraform would read in DIR: TF_VAR_* and its tfvars files.",
        ),
        click.option(
            "--workspace", metavar="NAME", help="terraform.workspace. By default the environment's."
        ),
        click.option(
            "--children",
            type=click.Choice(["follow", "skip"]),
            help="With skip, no child module's rule counts.",
        ),
    )(function)


def resolve_body(folder: Path | None, arguments: Sequence[Argument], **choices: Any) -> Document:
    """The body for `POST /resolve`. It asks for the variables alone, with no locals or outputs."""
    inputs = read_inputs(folder, os.environ, arguments) if folder else read_arguments(arguments)
    return {
        **{name: value for name, value in choices.items() if value is not None},
        **inputs,
        "preview": False,
    }
