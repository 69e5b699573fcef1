"""The verbs of a format string, such as `%-8s` and `%.2[1]f`: reading them, and applying one to a value."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gmpy2 import mpz

from varstack.engine.budget import Budget
from varstack.engine.functions import number_notation
from varstack.engine.functions.graphemes import indexable_graphemes
from varstack.engine.functions.json_text import to_json_text
from varstack.engine.functions.signature import FunctionError
from varstack.engine.functions.textual import excerpt, require_room
from varstack.engine.values import numbers
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.numbers import Number
from varstack.engine.values.types import BOOL, NUMBER, STRING, Type, describe
from varstack.engine.values.value import Value, string

_PIECE = re.compile(
    r"""
      (?P<text>[^%]++) | %(?P<percent>%)
    | % (?P<flags>[-+ #0]*+) (?P<width>[0-9]++)? (?:\.(?P<precision>[0-9]*+))?
        (?:\[(?P<argument>[1-9][0-9]*+)\])? (?P<letter>[A-Za-z])
    """,
    re.VERBOSE,
)
_STEPS_PER_VERB = 4
_STEPS_PER_FRACTION = 20
_DIGITS_PER_STEP = 4

# By letter: the base, and the prefix that the flag # adds.
_BASES = {"b": (2, "0b"), "o": (8, "0"), "d": (10, ""), "x": (16, "0x")}
_NOTATIONS = {"e": number_notation.scientific, "f": number_notation.fixed, "g": number_notation.general}


@dataclass(frozen=True, slots=True)
class Verb:
    """One verb of a format string. `argument` counts from 1, so it is also the position in the call."""

    spelling: str
    letter: str
    flags: str
    width: int
    precision: int | None
    argument: int

    def refuse(self, reason: str) -> FunctionError:
        return FunctionError(f"{excerpt(self.spelling)} {reason}", self.argument)


def read_format(text: str, budget: Budget) -> Iterator[str | Verb]:
    """The literal text and the verbs, in order. Raises FunctionError."""
    budget.charge_values(text.count("%") * _STEPS_PER_VERB)
    position = argument = 0
    while position < len(text):
        piece = _PIECE.match(text, position)
        if piece is None or (piece["letter"] and piece["letter"] not in _WRITERS):
            rest = excerpt(text[position:])
            raise FunctionError(f"no known verb starts at {rest}; write %% for a percent sign", 0)
        position = piece.end()
        if not piece["letter"]:
            yield piece["text"] or piece["percent"]
            continue
        argument = _count(piece["argument"] or "") or argument + 1
        precision = None if piece["precision"] is None else _count(piece["precision"])
        flags = "".join(set(piece["flags"]))
        yield Verb(piece[0], piece["letter"], flags, _count(piece["width"] or ""), precision, argument)


def _count(digits: str) -> int:
    """A width or a precision as a number.

    Twenty digits are past every limit already, and Python refuses to read thousands.
    """
    return int(digits.lstrip("0")[:20] or 0)


def apply_verb(verb: Verb, value: Value, budget: Budget) -> str:
    """The text for a wholly known value. Raises FunctionError."""
    budget.charge_steps(_STEPS_PER_VERB)
    if value.is_null and verb.letter != "v":
        raise verb.refuse("cannot format null; %v can")
    return _WRITERS[verb.letter](verb, value, budget)


def _converted(verb: Verb, value: Value, target: Type, budget: Budget) -> Value:
    try:
        return value if value.type is target else convert(value, target, budget)
    except ConversionError:
        given = excerpt(value.text) if value.type is STRING else describe(value.type)
        raise verb.refuse(f"needs {describe(target)}, but it is {given}") from None


def _padded(verb: Verb, text: str, budget: Budget) -> str:
    if not verb.width:
        return text
    require_room(budget, verb.width, text)
    padding = ("0" if "0" in verb.flags else " ") * (verb.width - len(indexable_graphemes(text, budget)))
    return text + padding if "-" in verb.flags else padding + text


def _write_any(verb: Verb, value: Value, budget: Budget) -> str:
    if "#" in verb.flags or value.is_null or value.type not in (STRING, NUMBER):
        text = to_json_text(value, budget)
    elif value.type is STRING:
        text = value.text
    else:
        text = _sign(value.number, "") + _magnitude(value.number, "g", None, budget)
    return _padded(verb, text, budget)


def _write_bool(verb: Verb, value: Value, budget: Budget) -> str:
    return "true" if _converted(verb, value, BOOL, budget).truth else "false"


def _write_string(verb: Verb, value: Value, budget: Budget) -> str:
    text = _converted(verb, value, STRING, budget).text
    if verb.precision:
        clusters = indexable_graphemes(text, budget)[: verb.precision]
        text = clusters if isinstance(clusters, str) else "".join(clusters)
    return _padded(verb, to_json_text(string(text), budget) if verb.letter == "q" else text, budget)


def _write_integer(verb: Verb, value: Value, budget: Budget) -> str:
    number = _converted(verb, value, NUMBER, budget).number
    if not numbers.is_whole(number):
        raise verb.refuse("needs a whole number")
    if number.is_zero() and verb.precision == 0:
        return ""
    budget.charge_steps(numbers.printed_zeros(number) // _DIGITS_PER_STEP)
    require_room(budget, max(verb.width, verb.precision or 0))
    base, prefix = _BASES[verb.letter.lower()]
    digits = abs(mpz(numbers.truncate(number))).digits(base)
    lead = ("-" if number < 0 else _plus(verb.flags)) + (prefix if "#" in verb.flags else "")
    if verb.precision is not None:
        digits = digits.zfill(verb.precision)
    elif "0" in verb.flags and "-" not in verb.flags:
        digits = digits.zfill(verb.width - len(lead))
    return _aligned(verb, (lead + digits).upper() if verb.letter == "X" else lead + digits)


def _write_fraction(verb: Verb, value: Value, budget: Budget) -> str:
    number = _converted(verb, value, NUMBER, budget).number
    require_room(budget, verb.width)
    sign = _sign(number, verb.flags)
    digits = _magnitude(number, verb.letter, verb.precision, budget)
    if "0" in verb.flags and not numbers.is_infinite(number):
        digits = digits.zfill(verb.width - len(sign))
    return _aligned(verb, sign + digits)


def _magnitude(number: Number, letter: str, precision: int | None, budget: Budget) -> str:
    if numbers.is_infinite(number):
        return "Inf"
    digits = numbers.printed_zeros(number) + (precision or 0)
    budget.charge_steps(_STEPS_PER_FRACTION + digits // _DIGITS_PER_STEP)
    text = _NOTATIONS[letter.lower()](number, precision)
    return text.upper() if letter.isupper() else text


def _sign(number: Number, flags: str) -> str:
    if number.is_signed():
        return "-"
    if numbers.is_infinite(number):
        return " " if " " in flags else "+"
    return _plus(flags)


def _plus(flags: str) -> str:
    return "+" if "+" in flags else " " if " " in flags else ""


def _aligned(verb: Verb, text: str) -> str:
    return text.ljust(verb.width) if "-" in verb.flags else text.rjust(verb.width)


_WRITERS: dict[str, Callable[[Verb, Value, Budget], str]] = {
    "v": _write_any,
    "t": _write_bool,
    **dict.fromkeys("sq", _write_string),
    **dict.fromkeys("bdoxX", _write_integer),
    **dict.fromkeys("eEfgG", _write_fraction),
}
