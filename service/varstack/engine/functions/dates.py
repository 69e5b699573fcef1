"""`formatdate`, `timeadd` and `timecmp`."""

import re

from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import excerpt, of_strings
from varstack.engine.functions.timestamps import (
    LAX_RFC_3339,
    RFC_3339,
    Timestamp,
    parse_duration,
    parse_timestamp,
)
from varstack.engine.values.types import NUMBER, STRING
from varstack.engine.values.value import Value, integer, string

# Not from `calendar`, whose names follow the locale.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

# Quoted text may also end with the format, if its last character is a doubled quote.
_TOKEN = re.compile(r"''|'(?P<quoted>(?:[^']++|'')++)(?:'|(?<='')\Z)|'|(?P<letter>[A-Za-z])(?P=letter)*+")
_STEPS_PER_CALL = 20


def _timestamp(
    call: Invocation, argument: Value, position: int, layout: re.Pattern[str] = RFC_3339
) -> Timestamp:
    call.budget.charge_steps(_STEPS_PER_CALL)
    if (timestamp := parse_timestamp(argument.text, layout)) is None:
        problem = (
            f"{excerpt(argument.text)} is not a real time in RFC 3339's form, such as 2026-01-31T09:30:00Z"
        )
        raise FunctionError(problem, position)
    return timestamp


def _fields(timestamp: Timestamp) -> dict[str, str]:
    year, clock = timestamp.local()
    month, weekday = _MONTHS[clock.month - 1], _WEEKDAYS[clock.weekday()]
    counts = {
        "M": clock.month,
        "D": clock.day,
        "h": clock.hour,
        "H": clock.hour % 12 or 12,
        "m": clock.minute,
        "s": clock.second,
    }
    return {
        **{letter: str(count) for letter, count in counts.items()},
        **{letter * 2: f"{count:02}" for letter, count in counts.items()},
        "YY": f"{year % 100:02}",
        "YYYY": f"{year:04}",
        "MMM": month[:3],
        "MMMM": month,
        "EEE": weekday[:3],
        "EEEE": weekday,
        "AA": "AM" if clock.hour < 12 else "PM",
        "aa": "am" if clock.hour < 12 else "pm",
        "Z": timestamp.zone() if timestamp.offset else "Z",
        "ZZZ": timestamp.zone("") if timestamp.offset else "UTC",
        "ZZZZ": timestamp.zone(""),
        "ZZZZZ": timestamp.zone(),
        "''": "'",
    }


def _formatdate(call: Invocation, template: Value, time: Value) -> Value:
    fields = _fields(_timestamp(call, time, 1))
    call.budget.charge_steps(len(template.text))

    def expand(token: re.Match[str]) -> str:
        if token["quoted"] is not None:
            return token["quoted"].replace("''", "'")
        if token[0] == "'":
            raise FunctionError("a quote is not closed; write '' for a quote itself", 0)
        if token[0] not in fields:
            raise FunctionError(f"{excerpt(token[0])} is no part of a date; put plain letters in quotes", 0)
        return fields[token[0]]

    return string(_TOKEN.sub(expand, template.text))


def _timeadd(call: Invocation, time: Value, duration: Value) -> Value:
    timestamp = _timestamp(call, time, 0)
    call.budget.charge_steps(len(duration.text))
    if (nanoseconds := parse_duration(duration.text)) is None:
        units = "the units are h, m, s, ms, us and ns"
        raise FunctionError(f"{excerpt(duration.text)} is not a duration of up to 292 years; {units}", 1)
    return string(str(timestamp.later(nanoseconds)))


def _timecmp(call: Invocation, left: Value, right: Value) -> Value:
    first, second = _timestamp(call, left, 0, LAX_RFC_3339), _timestamp(call, right, 1, LAX_RFC_3339)
    return integer((first.instant > second.instant) - (first.instant < second.instant))


FUNCTIONS: FunctionTable = {
    "formatdate": of_strings(_formatdate, "format", "time"),
    "timeadd": Function(
        (Parameter("timestamp", STRING), Parameter("duration", STRING)), STRING, _timeadd, never_null=False
    ),
    "timecmp": of_strings(_timecmp, "timestamp_a", "timestamp_b", returns=NUMBER),
}
