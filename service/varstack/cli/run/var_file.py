"""A var file of chosen values, where the service's own would hold too much."""

from dataclasses import replace
from sys import maxsize

from varstack.cli.documents import Document, dumps
from varstack.cli.failures import CommandError
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.syntax.writer import write_tfvars
from varstack.engine.values.json import from_json
from varstack.model import exact_json

# The service has admitted these values under its own limits, which may be higher than the defaults.
_LIMITS = replace(DEFAULT_LIMITS, evaluation_steps=maxsize, evaluation_bytes=maxsize)


def write_var_file(values: Document) -> str:
    try:
        exact = {name: from_json(exact_json.loads(dumps(value)), _LIMITS) for name, value in values.items()}
        return write_tfvars(exact, _LIMITS)
    except DiagnosticError as error:
        raise CommandError("invalid_value", error.diagnostics[0].summary) from None


def is_given(variable: Document) -> bool:
    """Whether a variable of a report has a value other than by its default."""
    return "value" in variable and variable["source"]["kind"] != "default"
