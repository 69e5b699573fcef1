"""The temporary layer: the sets that hold overrides, each of which ends by itself."""

import re

_NAME = re.compile(r"temporary([.-].+)?|.+\.temporary(-\d+)?")


def has_temporary_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))
