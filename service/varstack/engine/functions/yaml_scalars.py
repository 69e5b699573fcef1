"""What a YAML scalar means to Terraform, which mixes YAML 1.1's words with YAML 1.2's numbers."""

import math
import re

from varstack.engine.functions.encodings import from_base64
from varstack.engine.functions.signature import FunctionError
from varstack.engine.functions.textual import excerpt
from varstack.engine.functions.timestamps import YAML_TIMESTAMP, parse_timestamp
from varstack.engine.values import numbers
from varstack.engine.values.value import FALSE, NULL, TRUE, Value, integer, number, string

TAG_PREFIX = "tag:yaml.org,2002:"

_MEANINGS = (
    ("y yes true on", TRUE),
    ("n no false off", FALSE),
    ("~ null", NULL),
    (".inf +.inf", number(numbers.from_float(math.inf))),
    ("-.inf", number(numbers.from_float(-math.inf))),
)
_WORDS = {"": NULL} | {
    spelling: value
    for words, value in _MEANINGS
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_NOT_NUMBERS = (".nan", ".NaN", ".NAN")
# A scalar that starts otherwise is text, unless a tag says what it is.
_TELLING_START = re.compile(r"[-+.0-9yYnNtTfFoO~]|\Z")
_NUMERAL = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+|[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_PREFIXED_INTEGER = re.compile(r"[-+]?0(?:b[01]+|o[0-7]+|x[0-9a-f]+)", re.IGNORECASE)


def _number(text: str) -> Value | None:
    text = text.replace("_", "")
    if (amount := numbers.parse(text)) is not None:
        return number(amount)
    if not _PREFIXED_INTEGER.fullmatch(text):
        return None
    whole = int(text, 0)
    return integer(whole) if -(2**63) <= whole < 2 ** (63 if text[0] == "+" else 64) else None


def _timestamp(text: str) -> Value | None:
    timestamp = parse_timestamp(text, YAML_TIMESTAMP)
    return None if timestamp is None else string(str(timestamp))


# By tag: the value of a scalar that has not been recognised by its look, or None if it cannot have the tag.
_READERS = {
    "": string,
    "str": string,
    "binary": lambda text: None if from_base64(text) is None else string(text),
    "bool": lambda _: None,
    "float": _number,
    "int": _number,
    "null": lambda _: NULL,
    "timestamp": _timestamp,
}


def resolve_scalar(text: str, tag: str | None, *, quoted: bool) -> Value:
    """A scalar's value. How a scalar looks counts for more than its tag, but for `!!str` and `!!binary`."""
    kind = "" if tag is None else tag.removeprefix(TAG_PREFIX)
    if tag is not None and not (kind and kind != tag and kind in _READERS):
        raise FunctionError(f"the tag {excerpt(tag)} is not supported")
    if kind not in ("str", "binary") and _TELLING_START.match(text):
        if quoted:
            return string(text)
        if (recognised := _recognise(text, kind)) is not None:
            return recognised
        if text[0] != "." and _NUMERAL.fullmatch(text):
            kind = "float"
    if (value := _READERS[kind](text)) is None:
        raise FunctionError(f"{excerpt(text)} cannot be read as !!{kind}")
    return value


def _recognise(text: str, kind: str) -> Value | None:
    if text in _WORDS:
        return _WORDS[text]
    if not kind and text in _NOT_NUMBERS:
        raise FunctionError("Terraform has no NaN; put it in quotes if it is text")
    if text[0] == ".":
        amount = numbers.parse(text)
        return None if amount is None else number(amount)
    return None if kind else _timestamp(text)
