# The end of the one-file client's `varstack/__init__.py`: what its code uses of Python 3.11.

import sys


def _backport() -> None:
    import datetime
    import enum
    import importlib
    import typing

    class StrEnum(str, enum.Enum):  # noqa: UP042
        def __str__(self) -> str:
            return str(self.value)

    vars(enum)["StrEnum"] = StrEnum
    vars(datetime)["UTC"] = datetime.timezone.utc  # noqa: UP017
    vars(typing)["Self"] = typing.Any
    sys.modules["tomllib"] = importlib.import_module("tomli")


if sys.hexversion < 0x030B0000:
    _backport()
