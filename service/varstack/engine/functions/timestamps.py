"""Moments and durations as Go reads them: to the nanosecond, and in years that `datetime` lacks."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

_SECOND = 10**9
# The calendar, weekdays included, repeats every 400 years, so `datetime` can stand in for any year.
_ERA_YEARS = 400
_ERA_SECONDS = 146_097 * 86_400
_ERA_START = datetime(2000, 1, 1, tzinfo=UTC)

_ZONE = r"(?:Z|(?P<sign>[+-])(?P<zone_hour>{hour}):(?P<zone_minute>{minute}))"
_LAX_ZONE = _ZONE.format(hour=r"[01]\d|2[0-4]", minute=r"[0-5]\d|60")
_LAX_FRACTION = r"(?:[.,](?P<fraction>\d++))?"
_DATE = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
_SHORT_DATE = r"(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)"
_SHORT_TIME = rf"(?P<hour>\d\d?):(?P<minute>\d\d?):(?P<second>\d\d?){_LAX_FRACTION}"

RFC_3339 = re.compile(
    rf"{_DATE}T(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?:\.(?P<fraction>\d++))?"
    + _ZONE.format(hour=r"[01]\d|2[0-3]", minute=r"[0-5]\d"),
    re.ASCII,
)
LAX_RFC_3339 = re.compile(
    rf"{_DATE}T(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d){_LAX_FRACTION}{_LAX_ZONE}", re.ASCII
)
# A time after a T has a zone, and one after spaces has none.
YAML_TIMESTAMP = re.compile(
    rf"{_SHORT_DATE}(?:(?:(?P<zoned>[Tt])| ++){_SHORT_TIME}(?(zoned){_LAX_ZONE}))?", re.ASCII
)

_UNITS = {
    "ns": 1,
    **dict.fromkeys(("us", "\u00b5s", "\u03bcs"), 10**3),
    "ms": 10**6,
    "s": _SECOND,
    "m": 60 * _SECOND,
    "h": 3600 * _SECOND,
}
_DURATION_PART = re.compile(r"(?=\.?[0-9])0*+([0-9]{0,19}+)(?:\.([0-9]*+))?([^0-9.]++)")
_LONGEST_DURATION = 2**63


@dataclass(frozen=True, slots=True)
class Timestamp:
    """A point in time.

    `instant` is in nanoseconds from the start of 2000, and `offset` in minutes east of UTC.
    """

    instant: int
    offset: int

    def later(self, nanoseconds: int) -> "Timestamp":
        return replace(self, instant=self.instant + nanoseconds)

    def local(self) -> tuple[int, datetime]:
        """The year, and a time that is right in all but its year, on the clock of the timestamp's zone."""
        eras, seconds = divmod(self.instant // _SECOND + self.offset * 60, _ERA_SECONDS)
        clock = _ERA_START + timedelta(seconds=seconds)
        return clock.year + eras * _ERA_YEARS, clock

    def zone(self, separator: str = ":") -> str:
        hours, minutes = divmod(abs(self.offset), 60)
        return f"{'-' if self.offset < 0 else '+'}{hours:02}{separator}{minutes:02}"

    def __str__(self) -> str:
        """RFC 3339, to the second."""
        year, clock = self.local()
        sign = "-" if year < 0 else ""
        return f"{sign}{abs(year):04}-{clock:%m-%dT%H:%M:%S}{self.zone() if self.offset else 'Z'}"


def parse_timestamp(text: str, layout: re.Pattern[str]) -> Timestamp | None:
    """Parse a timestamp. None unless the text fits one of the layouts above and names a real day and time."""
    if (match := layout.fullmatch(text)) is None:
        return None
    year, month, day, hour, minute, second, zone_hour, zone_minute = (
        int(match[name] or 0)
        for name in ("year", "month", "day", "hour", "minute", "second", "zone_hour", "zone_minute")
    )
    eras, years = divmod(year - _ERA_START.year, _ERA_YEARS)
    try:
        clock = datetime(_ERA_START.year + years, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None
    offset = (zone_hour * 60 + zone_minute) * (-1 if match["sign"] == "-" else 1)
    seconds = (clock - _ERA_START) // timedelta(seconds=1) + eras * _ERA_SECONDS - offset * 60
    return Timestamp(seconds * _SECOND + int((match["fraction"] or "")[:9].ljust(9, "0")), offset)


def parse_duration(text: str) -> int | None:
    """The nanoseconds of a duration such as `-1h30m`, or None if it is malformed or over 292 years."""
    negative = text.startswith("-")
    position = 1 if text.startswith(("-", "+")) else 0
    if text[position:] in ("", "0"):
        return 0 if text[position:] else None
    total = 0
    while position < len(text):
        part = _DURATION_PART.match(text, position)
        if part is None or (unit := _UNITS.get(part[3])) is None:
            return None
        total += int(part[1] or 0) * unit + _fraction_of(unit, part[2] or "")
        position = part.end()
    total = -total if negative else total
    return total if -_LONGEST_DURATION <= total < _LONGEST_DURATION else None


def _fraction_of(unit: int, digits: str) -> int:
    """The nanoseconds of a fraction of a unit.

    Go keeps the digits that fit in 63 bits, and scales them in floating point.
    """
    kept, scale = 0, 1.0
    for digit in digits:
        if kept * 10 + int(digit) > _LONGEST_DURATION:
            break
        kept, scale = kept * 10 + int(digit), scale * 10
    return int(kept * (unit / scale))
