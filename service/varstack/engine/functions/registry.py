"""Every function of the language, by name."""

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
