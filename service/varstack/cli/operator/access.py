"""Opening the service's settings and database for an operator's command."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from varstack.server.core_dumps import forbid_core_dumps
from varstack.settings import Settings, SetupError, read_settings

if TYPE_CHECKING:
    from varstack.operations.context import RequestContext


@contextmanager
def service_settings() -> Iterator[Settings]:
    """Give the service's settings. A SetupError in the block ends the command with its message."""
    forbid_core_dumps()
    # The message says all that the log would.
    logging.getLogger("varstack").addHandler(logging.NullHandler())
    try:
        yield read_settings(os.environ)
    except SetupError as failure:
        raise click.ClickException(str(failure)) from None


@contextmanager
def as_operator(settings: Settings) -> Iterator["RequestContext"]:
    """Give a request context for the operator. The data must exist already."""
    from varstack.operations.context import Service, operator_context
    from varstack.store.opening import explaining_failures, open_store

    with explaining_failures(), closing(open_store(settings, create=False)) as store:
        yield operator_context(Service(store))
