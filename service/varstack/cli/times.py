"""Times as options: a time or a date, or a span from now."""

import re
from datetime import UTC, datetime, timedelta

import click

_SPAN = re.compile(r"([0-9]{1,5})([smhdw])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def read_time(text: str) -> datetime:
    # Python 3.10, on which the one-file client runs, takes no Z.
    return datetime.fromisoformat(re.sub("Z$", "+00:00", text))


class Time(click.ParamType[str]):
    """An option's time, given back in the API's form.

    A span such as `7d` counts from now, back if `direction` is -1.
    """

    name = "time"

    def __init__(self, direction: int) -> None:
        self._direction = direction

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            if span := _SPAN.fullmatch(value):
                time = datetime.now(UTC) + self._direction * timedelta(**{_UNITS[span[2]]: int(span[1])})
            else:
                time = read_time(value)
        except (ValueError, OverflowError):
            self.fail(
                "give a time such as 2026-03-01T09:30:00Z, a date, or a span such as 12h or 7d", param, ctx
            )
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).isoformat()


class TimeOrNever(Time):
    """A time, or `never`, which gives empty text."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return "" if value == "never" else super().convert(value, param, ctx)


PAST = Time(-1)
FUTURE = Time(1)
FUTURE_OR_NEVER = TimeOrNever(1)
