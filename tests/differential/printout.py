"""Reading what `terraform console` prints, and printing the engine's values and types in the same way."""

import ast
import json
import re

from varstack.engine.values import numbers
from varstack.engine.values.marks import Mark
from varstack.engine.values.types import (
    DYNAMIC,
    MAPPING_TYPES,
    NUMBER,
    PRIMITIVES,
    CollectionType,
    ObjectType,
    TupleType,
)

_TOKEN = re.compile(
    r"""
      <<-?(?P<marker>EOT_*)\n(?P<lines>.*?)\n(?P<margin>[ ]*)(?P=marker)(?=,?\n|[ ]=[ ])
    | (?P<quoted>"(?:[^"\\]|\\.)*")
    | (?P<comment>[ ]/\*.*?\*/)
    | (?P<gap>,?\n[ ]*)
    """,
    re.VERBOSE | re.DOTALL,
)


def one_line(printed):
    """A value as the console prints it, on one line, with its strings in JSON's spelling."""

    def respell(token):
        if token["marker"]:
            return json.dumps("\n".join(line[len(token["margin"]) :] for line in token["lines"].split("\n")))
        if token["quoted"]:
            return json.dumps(ast.literal_eval(token["quoted"]))
        if token["comment"] or printed[token.start() - 1] in "[{" or printed[token.end()] in "]}":
            return ""
        return ", "

    return _TOKEN.sub(respell, printed)


def print_value(value):
    """What `one_line` gives for an equal value of Terraform's."""
    type_ = value.type
    if not value.is_known:
        return "(known after apply)"
    for mark in (Mark.SENSITIVE, Mark.EPHEMERAL):
        if mark in value.marks:
            return f"({mark} value)"
    if value.is_null:
        return f"to{type_.kind}(null)" if type_ in PRIMITIVES or isinstance(type_, CollectionType) else "null"
    if type_ in PRIMITIVES:
        return numbers.to_text(value.number) if type_ is NUMBER else json.dumps(value.data)
    if isinstance(type_, MAPPING_TYPES):
        pairs = (f"{json.dumps(key)} = {print_value(part)}" for key, part in value.entries.items())
        inside = "{" + ", ".join(pairs) + "}"
    else:
        inside = "[" + ", ".join(map(print_value, value.elements)) + "]"
    return f"to{type_.kind}({inside})" if isinstance(type_, CollectionType) else inside


def squeezed(printed_type):
    """A type without the console's layout. The names in it are not quoted, so theirs goes too."""
    return re.sub(r",(?=[\])}])", "", re.sub(r"\s", "", printed_type)).removesuffix(",")


def print_type(type_):
    """What `squeezed` gives for an equal type of Terraform's."""
    match type_:
        case ObjectType(attributes):
            return squeezed(
                "object({" + "".join(f"{n}:{print_type(t)}," for n, t in attributes.items()) + "})"
            )
        case TupleType(elements):
            return "tuple([" + ",".join(map(print_type, elements)) + "])"
        case CollectionType(element):
            return f"{type_.kind}({print_type(element)})"
    return "dynamic" if type_ is DYNAMIC else type_.kind
