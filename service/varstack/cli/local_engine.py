"""Support for commands that run the engine locally: its limits, and its diagnostics in the API's form."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError
from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.limits import Limits
from varstack.model import exact_json
from varstack.operations.views.base import encode
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.settings import SetupError, read_settings


def local_limits() -> Limits:
    """The engine's limits, from the same VARSTACK_MAX_ settings as on the server."""
    try:
        return read_settings(
            {name: text for name, text in os.environ.items() if name.startswith("VARSTACK_MAX_")}
        ).limits
    except SetupError as failure:
        raise CommandError("invalid_setting", str(failure)) from None


def as_documents(diagnostics: Iterable[Diagnostic]) -> list[DiagnosticView]:
    return list(exact_json.read_document(encode(diagnostic_views(diagnostics))))


@contextmanager
def engine_errors(code: str, summary: str) -> Iterator[None]:
    """Turn the engine's errors into the command's."""
    try:
        yield
    except DiagnosticError as failure:
        raise CommandError(code, summary, "", as_documents(failure.diagnostics)) from None
