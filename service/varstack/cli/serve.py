"""`varstack serve`: start the service."""

import click

from varstack.cli.operator.access import service_settings

MAX_WORKERS = 128


@click.command()
@click.option("--bind", default="127.0.0.1:8080", show_default=True, help="HOST:PORT to listen on.")
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    default=2,
    show_default=True,
    help="How many processes serve.",
)
@click.option("--example", is_flag=True, help="Load the example into an empty database.")
def serve(bind: str, workers: int, example: bool) -> None:
    """Migrate the database and run the service.

    By default it keeps its database and its key in ./varstack-data. VARSTACK_DATA_DIR moves them.

    \b
    Example:
      varstack serve --bind 0.0.0.0:8080 --workers 4
    """
    # Imported here, so that client commands start without Flask or SQLAlchemy.
    from varstack.server import serving

    with service_settings() as settings:
        serving.serve(settings, bind, workers, example)
