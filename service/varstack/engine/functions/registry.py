"""Every function of the language, by name."""

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.functions import (
    arithmetic,
    attempts,
    casts,
    cidr,
    convert,
    csv_text,
    dates,
    encodings,
    files,
    formatting,
    hashes,
    json_text,
    lists,
    maps,
    marks,
    matching,
    searching,
    sets,
    strings,
    templates,
    unpredictable,
    yaml_text,
)
from varstack.engine.functions.signature import FunctionTable

_FAMILIES = (
    arithmetic,
    attempts,
    casts,
    cidr,
    convert,
    csv_text,
    dates,
    encodings,
    files,
    formatting,
    hashes,
    json_text,
    lists,
    maps,
    matching,
    searching,
    marks,
    sets,
    strings,
    templates,
    unpredictable,
    yaml_text,
)

FUNCTIONS: FunctionTable = {
    name: function for family in _FAMILIES for name, function in family.FUNCTIONS.items()
}
_OPENTOFU_FUNCTIONS: FunctionTable = {
    **{name: function for name, function in FUNCTIONS.items() if name != "convert"},
    **cidr.OPENTOFU_FUNCTIONS,
    **encodings.OPENTOFU_FUNCTIONS,
    **templates.OPENTOFU_FUNCTIONS,
}

_OUTSIDE_NEEDS = {
    **{name: "a file" for name in files.FUNCTIONS if name.startswith("file")},
    "templatefile": "a file",
    "abspath": "the working folder",
    "pathexpand": "the home folder",
    "plantimestamp": "the clock",
    "timestamp": "the clock",
    "bcrypt": "a random salt",
    "uuid": "random numbers",
}


def functions_of(dialect: Dialect) -> FunctionTable:
    return _OPENTOFU_FUNCTIONS if dialect is Dialect.OPENTOFU else FUNCTIONS


def outside_need(name: str) -> str | None:
    """What a function needs beyond its arguments, in words. None if it needs nothing."""
    return "a provider" if name.startswith("provider::") else _OUTSIDE_NEEDS.get(name)


def advice_on_dialect(name: str) -> str:
    """Advice for a call of a function that the module's dialect lacks.

    Empty unless the other dialect has it.
    """
    if name in _OPENTOFU_FUNCTIONS:
        return "Only OpenTofu has it. For that, give opentofu as the module's dialect."
    return "Only Terraform has it." if name in FUNCTIONS else ""
