"""The `varstack` command."""

import click

from varstack import __version__
from varstack.cli.serve import serve


@click.group(commands=[serve])
@click.version_option(__version__)
def main() -> None:
    """Keep Terraform variables in one place, and resolve them as Terraform would."""
