"""`varstack serve`."""

import os

import click

from varstack.settings import SetupError, read_settings


@click.command()
@click.option("--bind", default="127.0.0.1:8080", show_default=True, help="The address to listen on.")
@click.option(
    "--workers", type=click.IntRange(min=1), default=2, show_default=True, help="How many processes serve."
)
@click.option("--example", is_flag=True, help="Load the example into an empty database.")
def serve(bind: str, workers: int, example: bool) -> None:
    """Migrate the database and run the service.

    \b
    Example:
      varstack serve --bind 0.0.0.0:8080 --workers 4
    """
    # Imported here, so that client commands start without Flask or SQLAlchemy.
    from varstack.server import serving

    try:
        serving.serve(read_settings(os.environ), bind, workers, example)
    except SetupError as failure:
        raise click.ClickException(str(failure)) from None
